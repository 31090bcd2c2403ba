#include <bit>
#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>
#include <ranges>

#include "descriptors/builtin.hpp"
#include "record/fields.hpp"
#include "record/record.hpp"

namespace kiln::core {
namespace {

using Json = nlohmann::json;

// Descriptors go through their own makers, which work out whatever is not recorded.
Ref<Type> remake(Type type) {
  const auto element = [&]() -> const Type& { return required(type.element.get(), "an element's type"); };
  switch (type.kind) {
    case TypeKind::scalar: return &required(find_type(type.name).get(), "a scalar type");
    case TypeKind::vector: return vector_type(element(), type.length);
    case TypeKind::array: return array_type(element(), type.length);
    case TypeKind::pointer: return pointer_type(type.element.get());
    case TypeKind::structure: {
      for (const TypeField& field : type.fields) required(field.type.get(), "a field's type");
      const TypeRef structure = struct_type(type.name, std::move(type.fields), type.size, type.alignment);
      return type.padded ? padded_type(*structure) : structure;
    }
    default: return opaque_type(type.size, type.alignment);
  }
}

Ref<OperatorCode> remake(OperatorCode code) {
  if (code.form == OperatorForm::builtin) code.name = builtin_name(code.builtin);
  return finish(std::move(code));
}

Ref<IteratorCode> remake(IteratorCode code) {
  const auto is_whole = [](const OperatorUse& use) { return use.code != nullptr; };
  if (code.offsets.size() != code.parts.size() + code.operators.size() || code.state_size > KILN_MAX_STATE_SIZE ||
      !std::has_single_bit(code.state_alignment) || !std::ranges::all_of(code.operators, is_whole) ||
      (!code.type && (code.readable || code.addressable || code.is_pointer()))) {
    fail(KILN_ERROR_ARGUMENT, "a {} iterator is malformed", code.kind);
  }
  // Records from release 0.1.0 name the header that held this kind then.
  if (code.kind == "Permutation") code.header = "permutation.hpp";
  return finish(std::move(code));
}

class Decoder {
 public:
  explicit Decoder(const Json& record) {
    read_list<Type>(record);
    read_list<OperatorCode>(record);
    read_list<IteratorCode>(record);
  }

  template <class T>
  const Ref<T>& at(const Json& index) const {
    return std::get<std::vector<Ref<T>>>(lists_).at(index.get<std::size_t>());
  }

 private:
  template <class T>
  void read_list(const Json& record) {
    if (!record.contains(record::kList<T>)) return;
    for (const Json& members : record.at(record::kList<T>)) {
      T plain;
      decode(members, plain);
      std::get<std::vector<Ref<T>>>(lists_).push_back(remake(std::move(plain)));
    }
  }

  static void decode(const Json& json, std::string& bytes) {
    bytes = json.is_object() ? boost::algorithm::unhex(json.at("hex").get<std::string>()) : json.get<std::string>();
  }

  template <class T>
  void decode(const Json& json, Ref<T>& descriptor) const {
    descriptor = at<T>(json);
  }

  template <class T>
  void decode(const Json& json, T& value) const {
    if constexpr (std::is_scalar_v<T>) {
      json.get_to(value);
    } else if constexpr (std::ranges::range<T>) {
      for (const Json& each : json) {
        typename T::value_type item{};
        decode(each, item);
        value.insert(value.end(), std::move(item));
      }
    } else {
      record::fields(value, [&](const char* name, auto& member) {
        if (json.contains(name)) decode(json.at(name), member);
      });
    }
  }

  std::tuple<std::vector<Ref<Type>>, std::vector<Ref<OperatorCode>>, std::vector<Ref<IteratorCode>>> lists_;
};

}  // namespace

RecordedCall::RecordedCall(std::string_view record) try {
  const Json json = Json::parse(record);
  const Decoder decoder(json);
  const auto keep = [&](const auto& descriptor) { return descriptors_.emplace_back(descriptor), descriptor.get(); };
  const auto items = [&](const Json& given, std::int64_t length) {
    if (given.contains("pointer")) return kiln_arg_array(keep(decoder.at<Type>(given.at("pointer"))), nullptr, length);
    const auto& code = decoder.at<IteratorCode>(given.at("iterator"));
    return kiln_arg_iterator(keep(bounded_iterator(*stateless<kiln_iterator>(code, code->state_size), length)));
  };
  algorithm = json.at("algorithm").get<std::string>();
  for (const auto& [name, given] : json.at("arguments").items()) {
    kiln_arg arg;
    if (given.contains("pointer") || given.contains("iterator")) {
      arg = items(given, given.value("bounded", false) ? 0 : KILN_UNKNOWN_LENGTH);
      if (!given.contains("bounded")) with_length_[name] = items(given, 0);
    } else if (given.contains("count")) {
      arg = kiln_arg_device_count(keep(decoder.at<Type>(given.at("count"))), nullptr, 0);
    } else if (given.contains("value")) {
      arg = kiln_arg_value(keep(decoder.at<Type>(given.at("value"))), nullptr);
    } else if (given.contains("operator")) {
      const auto& code = decoder.at<OperatorCode>(given.at("operator"));
      arg = kiln_arg_operator(keep(stateless<kiln_operator>(code, code->state_size())));
    } else {
      arg = kiln_arg_integer(given.at("integer").get<std::int64_t>());
    }
    arguments_.emplace_back(name, arg);
  }
} catch (const std::exception& error) {
  fail(KILN_ERROR_ARGUMENT, "the request is not one that Kiln recorded: {}", error.what());
}

std::vector<std::vector<kiln_arg>> RecordedCall::calls_for(const Algorithm& current) const {
  std::vector calls(1, std::vector(current.parameters.size(), kiln_arg_none()));
  for (const auto& [name, arg] : arguments_) {
    const int index = current.find(name.c_str());
    if (index == Algorithm::kNone) fail(KILN_ERROR_UNSUPPORTED, "it no longer has a parameter '{}'", name);
    for (std::vector<kiln_arg>& call : calls) call[index] = arg;
    const auto other = with_length_.find(name);
    if (other == with_length_.end() || !takes_either_length(current.parameters[index])) continue;
    for (std::vector<kiln_arg> call : std::vector(calls)) {
      call[index] = other->second;
      calls.push_back(std::move(call));
    }
  }
  return calls;
}

}  // namespace kiln::core
