#include "cuda/build.hpp"

#include "cuda/compilers.hpp"

namespace kiln::core::cuda {

Bytes build_cubin(Cache& cache, const Toolkit& toolkit, const std::string& algorithm, const Unit& kernel,
                  const Unit& operands, Architectures arch) {
  const auto add_unit = [&](Key& key, const Unit& unit) {
    key.add(unit.label + " options", fmt::to_string(fmt::join(compile_options(unit, arch.features), " ")));
    unit.add_to(key);
  };
  const auto compile = [&](Key::Kind kind, const Unit& unit) {
    Key key{kind, algorithm, fmt::format("sm_{}", arch.features)};
    add_unit(key, unit);
    return cache.get(key, toolkit.id, [&] { return compile_to_ltoir(toolkit, unit, arch.features); });
  };

  Key key{Key::Kind::program, algorithm, fmt::format("sm_{}", arch.machine)};
  add_unit(key, kernel);
  add_unit(key, operands);
  key.add("link options", fmt::to_string(fmt::join(link_options(operands, arch.machine), " ")));
  return cache.get(key, toolkit.id, [&] {
    toolkit.require();
    // The user's code goes first, so that a mistake in it is reported at once.
    const Bytes operand_ltoir = compile(Key::Kind::operand, operands);
    const Bytes kernel_ltoir = compile(Key::Kind::kernel, kernel);
    return link_to_cubin(toolkit, *kernel_ltoir, *operand_ltoir, operands, arch.machine);
  });
}

}  // namespace kiln::core::cuda
