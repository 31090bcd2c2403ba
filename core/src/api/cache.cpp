#include "kiln/c/cache.h"

#include "base/sized.hpp"
#include "runtime/runtime.hpp"

using namespace kiln::core;

struct kiln_blob {
  std::string bytes;
};

namespace {

struct BlobKey {
  explicit BlobKey(const kiln_cache_key* theirs) {
    const kiln_cache_key given = read_sized(required(theirs, "key"), "key");
    key.algorithm = &required(given.owner, "the key's owner");
    key.target = given.target != nullptr ? given.target : "";
    toolchain = given.toolchain != nullptr ? given.toolchain : "";
    key.add("owner", key.algorithm);
    for (const kiln_key_part& part : required(given.parts, given.part_count, "the key's parts")) {
      key.add(&required(part.label, "a part's label"), &required(part.value, "a part's value"));
    }
  }

  Key key{Key::Kind::blob, "", ""};
  std::string toolchain;
};

}  // namespace

kiln_status kiln_cache_get(kiln_runtime* runtime, const kiln_cache_key* key, const kiln_blob** out) {
  return guarded([&] {
    const kiln_blob*& handle = required(out, "out");
    const BlobKey wanted(key);
    std::optional<std::string> bytes = required(runtime, "runtime").cache.find(wanted.key, wanted.toolchain);
    handle = bytes ? new kiln_blob{std::move(*bytes)} : nullptr;
  });
}

kiln_status kiln_cache_put(kiln_runtime* runtime, const kiln_cache_key* key, const void* data, size_t size,
                           uint64_t build_microseconds) {
  return guarded([&] {
    const BlobKey given(key);
    const std::span bytes = required(static_cast<const char*>(data), size, "data");
    required(runtime, "runtime")
        .cache.put(given.key, given.toolchain, {bytes.data(), size}, std::chrono::microseconds(build_microseconds));
  });
}

const void* kiln_blob_data(const kiln_blob* blob) { return blob != nullptr ? blob->bytes.data() : nullptr; }
size_t kiln_blob_size(const kiln_blob* blob) { return blob != nullptr ? blob->bytes.size() : 0; }
void kiln_blob_release(const kiln_blob* blob) { delete blob; }
