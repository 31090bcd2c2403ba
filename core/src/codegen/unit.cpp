#include "codegen/unit.hpp"

#include "kiln/embedded.hpp"

namespace kiln::core {

std::span<const SourceView> prelude() {
  static const std::vector<SourceView> files = [] {
    std::vector<SourceView> all;
    for (const EmbeddedFile& file : embedded_files()) all.push_back({file.name, file.text});
    return all;
  }();
  return files;
}

void Unit::add_to(Key& key) const {
  static const Hash prelude_hash = [] {
    Hasher hasher;
    for (const EmbeddedFile& file : embedded_files()) hasher.add(file.text);
    return hasher.result();
  }();
  key.add(label + " prelude", prelude_hash.hex());
  key.add(label + " source", source);
  for (const SourceView& file : *files) key.add(label + " file " + file.name, hash_bytes(file.text).hex());
  for (std::size_t i = 0; i < flags.size(); ++i) key.add(fmt::format("{} flag {}", label, i), flags[i]);
  for (std::size_t i = 0; i < link_inputs.size(); ++i) {
    key.add(fmt::format("{} link input {}", label, i),
            Hasher(link_inputs[i].format, link_inputs[i].bytes).result().hex());
  }
}

}  // namespace kiln::core
