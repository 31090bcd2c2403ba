#include "rehearsal/argument_types.hpp"

#include "base/error.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {
namespace {

constexpr const char* kTraits = R"(
namespace kiln_rehearsal {
template <int I, class First, class... Rest> struct At : At<I - 1, Rest...> {};
template <class First, class... Rest> struct At<0, First, Rest...> { using Type = First; };
template <int I, class Kernel> struct Parameter;
template <int I, class... All> struct Parameter<I, void(All...)> : At<I, All...> {};
template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T*> = true;
}
)";

// The kernel's name with the namespaces that it is declared in, as far as the text shows them without preprocessing.
std::string qualified_name(const Unit& unit, const std::string& kernel) {
  for (const SourceView& file : *unit.files) {
    std::vector<std::string> scopes;  // one for each open brace: "name::" for a namespace, and otherwise empty
    std::string opening;              // the name of the namespace whose brace comes next
    bool naming = false;
    bool in_kernel_declaration = false;
    for (const Token& token : tokenize(file.text)) {
      if (in_kernel_declaration && token.text == kernel) return fmt::format("::{}{}", fmt::join(scopes, ""), kernel);
      if (token.text == "{") scopes.push_back(opening.empty() ? "" : opening + "::");
      if (token.text == "}" && !scopes.empty()) scopes.pop_back();
      if (token.text == "{" || token.text == ";") {
        opening.clear();
        naming = in_kernel_declaration = false;
      }
      if (naming) opening += token.text;
      naming |= token.text == "namespace";
      in_kernel_declaration |= token.text == "__global__";
    }
  }
  return "::" + kernel;
}

// The names of a kernel's parameters, as far as the text shows them without preprocessing.
std::vector<std::string> parameter_names(const Unit& unit, const std::string& kernel) {
  for (const SourceView& file : *unit.files) {
    const std::vector<Token> tokens = tokenize(file.text);
    bool in_kernel_declaration = false;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      in_kernel_declaration = tokens[i].text == "__global__" || (in_kernel_declaration && !tokens[i].among({"{", ";"}));
      if (!in_kernel_declaration || tokens[i].text != kernel) continue;
      std::vector<std::string> names;
      for (++i; i < tokens.size() && !tokens[i].among({"{", ";"}); ++i) {
        if (tokens[i].among({",", ")"})) names.emplace_back(tokens[i - 1].text);
      }
      return names;
    }
  }
  return {};
}

// Sizes share one type, and so may pointers. Two of them were swapped if the kernel gives each the other's name.
void check_names(const Algorithm& algorithm, const Unit& unit, const std::set<Passed>& passed) {
  for (const Passed& first : passed) {
    if (first.parameter == Passed::kScratch) continue;
    const std::vector<std::string> names = parameter_names(unit, first.kernel);
    const auto is_named_after = [&](const Passed& place, const Passed& other) {
      return place.position < names.size() && names[place.position] == algorithm.parameters[other.parameter].name;
    };
    for (const Passed& second : passed) {
      if (second.kernel != first.kernel || second.position <= first.position) continue;
      if (second.parameter == Passed::kScratch || !is_named_after(first, second) || !is_named_after(second, first))
        continue;
      // A plugin that also passes them the right way round means to exchange them.
      if (passed.contains({first.kernel, first.position, second.parameter})) continue;
      fail(KILN_ERROR_PLUGIN,
           "arguments {} and {} of the kernel {} are named {} and {}, and were given the other way round",
           first.position + 1, second.position + 1, first.kernel, names[first.position], names[second.position]);
    }
  }
}

// A condition under which an argument is wrong, and what to say then.
struct Mistake {
  std::string condition;
  std::string message;
};

void add_mistakes(const Algorithm& algorithm, const Passed& argument, const std::string& qualified,
                  std::vector<Mistake>& mistakes) {
  const kiln_parameter* given =
      argument.parameter != Passed::kScratch ? &algorithm.parameters[argument.parameter] : nullptr;
  const std::string type =
      fmt::format("::kiln_rehearsal::Parameter<{}, decltype({})>::Type", argument.position, qualified);
  const auto add = [&](std::string condition, const std::string& declared) {
    mistakes.push_back({std::move(condition),
                        fmt::format("argument {} of the kernel {} is declared as {}, and was given {}",
                                    argument.position + 1, argument.kernel, declared,
                                    given != nullptr ? fmt::format("the parameter {}", given->name) : "scratch")});
  };

  // Sizes and pointers have plain types, which say only that they are sizes or pointers.
  for (const kiln_parameter& other : algorithm.parameters) {
    const bool is_plain_size = other.role == KILN_ROLE_SIZE && !has_trait(other, KILN_PARAMETER_ON_DEVICE);
    if (&other == given || is_plain_size || other.role == KILN_ROLE_POINTER) continue;
    add(fmt::format("::kiln::same<{}, ::kiln::arg::{}>", type, other.name), fmt::format("arg::{}", other.name));
  }
  if (given == nullptr || given->role == KILN_ROLE_POINTER) {
    add(fmt::format("::kiln::same<{}, ::kiln::Count>", type), "a Count");
  } else if (given->role == KILN_ROLE_SIZE || given->role == KILN_ROLE_FLAG) {
    add(fmt::format("::kiln_rehearsal::is_pointer<{}>", type), "a pointer");
  }
}

}  // namespace

void check_argument_types(Cache& cache, const cuda::Toolkit& toolkit, const Algorithm& algorithm, Unit kernels,
                          int arch, const std::set<Passed>& passed) {
  std::vector<Mistake> mistakes;
  std::map<std::string, std::string> qualified;
  for (const Passed& argument : passed) {
    if (!qualified.contains(argument.kernel)) qualified[argument.kernel] = qualified_name(kernels, argument.kernel);
    add_mistakes(algorithm, argument, qualified[argument.kernel], mistakes);
  }
  kernels.source += kTraits;
  for (const Mistake& mistake : mistakes) {
    kernels.source += fmt::format("static_assert(!{}, \"{}\");\n", mistake.condition, mistake.message);
  }
  kernels.flags.emplace_back("-fdevice-syntax-only");
  try {
    cuda::build_unit(cache, toolkit, algorithm.name, Key::Kind::kernel, kernels, arch);
  } catch (const Error& error) {
    if (error.status() != KILN_ERROR_COMPILE) throw;
    const std::string_view log = error.what();
    std::vector<std::string_view> made;
    for (const Mistake& mistake : mistakes) {
      if (log.find(fmt::format("failed with \"{}\"", mistake.message)) != log.npos) made.push_back(mistake.message);
    }
    if (!made.empty()) fail(KILN_ERROR_PLUGIN, "{}", fmt::join(made, "; "));
    fail(KILN_ERROR_UNSUPPORTED,
         "the arguments have the right sizes, but their types were not checked, because a macro hides which namespace "
         "a kernel is in");
  }
  check_names(algorithm, kernels, passed);
}

}  // namespace kiln::core
