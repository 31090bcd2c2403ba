#include "cuda/build.hpp"

#include "base/error.hpp"
#include "cache/header_names.hpp"
#include "codegen/library_units.hpp"
#include "cuda/compilers.hpp"
#include "cuda/headers.hpp"

namespace kiln::core::cuda {
namespace {

void add_unit(Key& key, const Unit& unit, int arch) {
  key.add(unit.label + " options", fmt::to_string(fmt::join(compile_options(unit, arch), " ")));
  unit.add_to(key);
}

// NVRTC parses under one lock for the whole process, and for an operand unit a quarter of that time goes on declaring
// textures and the device runtime. Code that needs those fails without them, and gets a second try.
Compiled compile(const Toolkit& toolkit, Key::Kind kind, const Unit& unit, int arch) {
  const auto with_inputs = [&](const Unit& compiled) {
    // A library unit reads up to 800 of the toolkit's headers. Checking each would double the time of a cached build.
    Inputs inputs(toolkit.root, unit.label == kLibraryLabel ? Inputs::Watch::folders : Inputs::Watch::files);
    return Compiled{compile_to_ltoir(toolkit, compiled, arch),
                    inputs.record_after([&] { note_headers(inputs, toolkit, compiled); })};
  };
  if (kind == Key::Kind::operand) {
    Unit lean = unit;
    lean.flags.emplace_back(kLeanFlag);
    if (!unit.needs_toolkit) lean.flags.emplace_back("-minimal");
    try {
      return with_inputs(lean);
    } catch (const Error& error) {
      if (error.status() != KILN_ERROR_COMPILE) throw;
    }
  }
  return with_inputs(unit);
}

Toolchain toolchain_of(const Toolkit& toolkit) {
  const std::string flags = appended_flags();
  if (toolkit.id.empty() || flags.empty()) return {toolkit.id, toolkit.root};
  return {fmt::format("{}, NVRTC_APPEND_FLAGS {}", toolkit.id, hash_bytes(flags).tag()), toolkit.root};
}

}  // namespace

BuildRef build_unit(Cache& cache, const Toolkit& toolkit, const std::string& algorithm, Key::Kind kind,
                    const Unit& unit, int arch) {
  toolkit.require();
  Key key{kind, algorithm, fmt::format("sm_{}", arch)};
  add_unit(key, unit, arch);
  return cache.get(key, toolchain_of(toolkit), [&] { return compile(toolkit, kind, unit, arch); });
}

std::vector<BuildRef> build_kernel_units(Cache& cache, const Toolkit& toolkit, const std::string& algorithm,
                                         const Unit& kernel, int arch) {
  std::vector<BuildRef> units{build_unit(cache, toolkit, algorithm, Key::Kind::kernel, kernel, arch)};
  for (const Unit& library : library_units(kernel)) {
    units.push_back(build_unit(cache, toolkit, library.label, Key::Kind::kernel, library, arch));
  }
  return units;
}

BuildRef build_cubin(Cache& cache, const Toolkit& toolkit, const Origin& origin, const Unit& kernel,
                     const Unit& operands, Architectures arch) {
  Key key{Key::Kind::program, origin.algorithm, fmt::format("sm_{}", arch.machine)};
  add_unit(key, kernel, arch.features);
  add_unit(key, operands, arch.features);
  key.add("link options", fmt::to_string(fmt::join(link_options(operands, arch.machine), " ")));
  const auto link = [&] {
    // The user's code goes first, so that a mistake in it is reported at once.
    std::vector<BuildRef> units{
        build_unit(cache, toolkit, origin.algorithm, Key::Kind::operand, operands, arch.features)};
    const std::vector<BuildRef> kernels = build_kernel_units(cache, toolkit, origin.algorithm, kernel, arch.features);
    units.insert(units.begin(), kernels.begin(), kernels.end());
    std::vector<std::string_view> ltoirs;
    std::string inputs;
    for (const BuildRef& unit : units) {
      ltoirs.emplace_back(unit->bytes);
      inputs += unit->inputs;
    }
    const bool known = std::ranges::none_of(units, [](const BuildRef& unit) { return unit->inputs.empty(); });
    return Compiled{link_to_cubin(toolkit, ltoirs, operands, arch.machine), known ? inputs : ""};
  };
  Toolchain toolchain = toolchain_of(toolkit);
  toolchain.checks_shipped = names_installed_header(operands.source, *operands.files);
  return cache.get(key, toolchain, link, origin.record);
}

}  // namespace kiln::core::cuda
