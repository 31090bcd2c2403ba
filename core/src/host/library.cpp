#include "host/library.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/files.hpp"

namespace kiln::core::host {

Library::Library(const std::string& bytes)
    : descriptor_(memfd_create("kiln", MFD_CLOEXEC)), path_(fmt::format("/proc/self/fd/{}", descriptor_)) {
  if (descriptor_ < 0) fail(KILN_ERROR_SYSTEM, "cannot create a file in memory: {}", std::strerror(errno));
  try {
    write_file(path_, bytes);
    library_ = load_library(path_, KILN_ERROR_LINK, "the host code");
    entry = find_function<Entry>(library_, "kiln_host_entry", KILN_ERROR_LINK);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

// The loader knows a library by its path. If this one cannot be unloaded, its descriptor must never name another.
Library::~Library() {
  library_.unload();
  if (void* resident = dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
    dlclose(resident);
  } else {
    close(descriptor_);
  }
}

}  // namespace kiln::core::host
