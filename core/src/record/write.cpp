#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>
#include <ranges>
#include <unordered_map>

#include "record/fields.hpp"
#include "record/record.hpp"

namespace kiln::core {
namespace {

using Json = nlohmann::json;

// Members that are zero or empty are left out.
class Encoder {
 public:
  Json argument(const kiln_parameter& parameter, const kiln_arg& arg) {
    if (parameter.role == KILN_ROLE_FLAG) return {{"integer", integer_of(arg)}};
    if (arg.kind == KILN_ARG_DEVICE_COUNT) return {{"count", encode(TypeRef(&type_of(arg)))}};
    switch (parameter.role == KILN_ROLE_SIZE ? KILN_ARG_INTEGER : arg.kind) {
      case KILN_ARG_POINTER: return {{"pointer", encode(TypeRef(&type_of(arg)))}};
      case KILN_ARG_VALUE: return {{"value", encode(TypeRef(&type_of(arg)))}};
      case KILN_ARG_ITERATOR: return {{"iterator", encode(iterator_of(arg).code)}};
      case KILN_ARG_OPERATOR: return {{"operator", encode(operator_of(arg).code)}};
      default: return {{"integer", 0}};
    }
  }

  Json record = Json::object();

 private:
  // JSON holds only Unicode, and source may be in any encoding.
  static Json encode(const std::string& bytes) {
    const bool ascii = std::ranges::all_of(bytes, [](unsigned char c) { return c > 0 && c < 128; });
    return ascii ? Json(bytes) : Json{{"hex", boost::algorithm::hex(bytes)}};
  }

  template <class T>
  Json encode(const Ref<T>& descriptor) {
    if (!descriptor) return nullptr;
    Hash key = descriptor->hash;
    if constexpr (std::same_as<T, Type>)
      key.high += static_cast<unsigned>(descriptor->gaps);  // Equal types may differ in it.
    if (!indices_.contains(key)) {
      Json members = encode(*descriptor);
      Json& list = record[record::kList<T>];
      indices_[key] = list.size();
      list.push_back(std::move(members));
    }
    return indices_[key];
  }

  template <class T>
  Json encode(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      return value;
    } else if constexpr (std::ranges::range<T>) {
      Json items = Json::array();
      for (const auto& item : value) items.push_back(encode(item));
      return items;
    } else {
      Json members = Json::object();
      record::fields(value, [&](const char* name, const auto& member) {
        if (!is_blank(member)) members[name] = encode(member);
      });
      return members;
    }
  }

  template <class T>
  static bool is_blank(const T& member) {
    if constexpr (std::ranges::range<T>) {
      return member.empty();
    } else {
      return member == T();
    }
  }

  std::unordered_map<Hash, std::size_t, Hash::Bucket> indices_;
};

}  // namespace

std::string record_call(const Algorithm& algorithm, Arguments arguments) {
  Encoder encoder;
  Json given = Json::object();
  for (std::size_t i = 0; i < algorithm.parameters.size(); ++i) {
    const kiln_parameter& parameter = algorithm.parameters[i];
    if (arguments[i].kind == KILN_ARG_NONE) continue;
    given[parameter.name] = encoder.argument(parameter, arguments[i]);
    const bool bounded = is_bounded(parameter, arguments[i]);
    if (bounded || takes_either_length(parameter)) given[parameter.name]["bounded"] = bounded;
  }
  encoder.record["algorithm"] = algorithm.name;
  encoder.record["arguments"] = std::move(given);
  return encoder.record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kiln::core
