// Group-by with sum, count and minimum, on a table whose schema is known only at run time.
#pragma once

#include <kiln/merge_sort.hpp>
#include <kiln/reduce_by_key.hpp>
#include <numeric>
#include <sstream>

namespace jobs {

// The types of a table's columns.
struct Schema {
  // `text` names the types of the key columns and then that of the values: "int32 uint8 float32".
  explicit Schema(const std::string& text) {
    std::istringstream names(text);
    for (std::string name; names >> name;) keys.push_back({"k" + std::to_string(keys.size()), kiln::Type::named(name)});
    if (keys.size() < 2) throw std::invalid_argument("a schema needs a key column and a value column");
    value = keys.back().type;
    keys.pop_back();
    sum = value.name().starts_with("int") ? KILN_INT64 : value.name().starts_with("uint") ? KILN_UINT64 : KILN_FLOAT64;
  }

  std::vector<kiln::Field> keys;
  kiln::Type value;
  kiln::Type sum;
};

// Columns in the target's memory.
struct Table {
  std::vector<void*> keys;
  void* values;
  std::int64_t rows;
};

// The result, in order of keys. Each column has room for as many groups as the table has rows.
struct Groups {
  std::vector<void*> keys;
  void* sums;
  std::int64_t* counts;
  void* minima;
  std::int64_t* size;
};

class GroupBy {
 public:
  GroupBy(const kiln::Executor& on, const Schema& schema, std::int64_t most_rows)
      : on_(on),
        schema_(schema),
        key_(key_type(schema)),
        totals_(kiln::Type::structure("Totals", {{"sum", schema.sum}, {"count", KILN_INT64}, {"least", schema.value}})),
        most_rows_(most_rows),
        sorted_keys_(on, most_rows * key_.size()),
        sorted_values_(on, most_rows * schema.value.size()) {}

  // It does not wait for the device.
  void operator()(const Table& table, const Groups& out) const {
    using kiln::Iterator, kiln::Operator, kiln::TypedPointer;
    if (table.rows > most_rows_) throw std::length_error("the table has too many rows");

    // Sort the rows, which brings each group together.
    const TypedPointer keys(key_, sorted_keys_.data());
    const TypedPointer values(schema_.value, sorted_values_.data());
    kiln::merge_sort_by_key(on_, zip_keys(table.keys), TypedPointer(schema_.value, table.values), keys, values,
                            table.rows);

    // Fold each group into all three aggregates at once. The minimum of floats spreads NaN.
    const auto singles = Iterator::transform(values, Operator::expression("{decltype(Result::sum)(x), 1, x}"), totals_);
    const auto merge = Operator::expression(
        "{a.sum + b.sum, a.count + b.count, a.least <= b.least || a.least != a.least ? a.least : b.least}");
    const auto totals = Iterator::zip(
        {TypedPointer(schema_.sum, out.sums), out.counts, TypedPointer(schema_.value, out.minima)}, totals_);
    kiln::reduce_by_key(on_, keys, singles, zip_keys(out.keys), totals, out.size, table.rows, merge);
  }

 private:
  // A key that is aligned as far as its size allows moves in one load.
  static kiln::Type key_type(const Schema& schema) {
    const std::size_t size = kiln::Type::structure("Key", schema.keys).size();
    return kiln::Type::structure("Key", schema.keys, 0, std::gcd(size, std::size_t{16}));
  }

  // The key columns, seen as one column of structs, which the built-in operators compare field by field.
  kiln::Iterator zip_keys(const std::vector<void*>& columns) const {
    std::vector<kiln::Iterator> parts;
    parts.reserve(schema_.keys.size());
    for (const kiln::Field& key : schema_.keys)
      parts.emplace_back(kiln::TypedPointer(key.type, columns.at(parts.size())));
    return kiln::Iterator::zip(parts, key_);
  }

  kiln::Executor on_;
  Schema schema_;
  kiln::Type key_;
  kiln::Type totals_;
  std::int64_t most_rows_;
  kiln::Buffer<std::byte> sorted_keys_;
  kiln::Buffer<std::byte> sorted_values_;
};

}  // namespace jobs
