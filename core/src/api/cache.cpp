#include "kiln/c/cache.h"

#include "base/sized.hpp"
#include "record/record.hpp"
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
    auto found = required(runtime, "runtime").cache.disk.find(wanted.key.hash(), {wanted.toolchain}, true);
    handle = found ? new kiln_blob{std::move(found->payload)} : nullptr;
  });
}

kiln_status kiln_cache_put(kiln_runtime* runtime, const kiln_cache_key* key, const void* data, size_t size,
                           uint64_t build_microseconds) {
  return guarded([&] {
    const BlobKey given(key);
    const std::span bytes = required(static_cast<const char*>(data), size, "data");
    required(runtime, "runtime")
        .cache.disk.put({given.key,
                         given.toolchain,
                         {bytes.begin(), bytes.end()},
                         "",
                         static_cast<std::int64_t>(build_microseconds)});
  });
}

const void* kiln_blob_data(const kiln_blob* blob) { return blob != nullptr ? blob->bytes.data() : nullptr; }
size_t kiln_blob_size(const kiln_blob* blob) { return blob != nullptr ? blob->bytes.size() : 0; }
void kiln_blob_release(const kiln_blob* blob) { delete blob; }

kiln_status kiln_cache_warm(kiln_runtime* runtime, kiln_target target, const char* algorithm, const kiln_arg* args,
                            size_t arg_count) {
  return guarded([&] {
    within(&required(algorithm, "algorithm"), [&] {
      required(runtime, "runtime").compile_kernel_unit(target, algorithm, {required(args, arg_count, "args")});
    });
  });
}

kiln_status kiln_cache_rebuild(kiln_runtime* runtime, kiln_target target, const char* request) {
  return guarded([&] {
    const RecordedCall call(&required(request, "request"));
    within(call.algorithm, [&] {
      const AlgorithmRef algorithm = required(runtime, "runtime").loader.find(call.algorithm);
      for (const std::vector<kiln_arg>& args : call.calls_for(*algorithm)) {
        runtime->precompile(target, call.algorithm.c_str(), {args});
      }
    });
  });
}
