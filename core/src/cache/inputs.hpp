// The files that a compiler finds for itself. They cannot be in a key, which must be known before the compile and be
// the same on a machine that lacks them. So an entry keeps a record of them, and the record is checked at each hit.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace kiln::core {

// Collects the record of one compile. Construct it before the compile starts, so that it notices edits made meanwhile.
// Records may be concatenated.
class Inputs {
 public:
  // With `folders`, the files below the root are compared only once their folder has changed. That happens when one is
  // added, removed or replaced, as an installer does, but not when one is rewritten in place.
  enum class Watch { files, folders };

  // Paths below `root` are recorded relative to it, so that the record also serves a copy of that folder.
  explicit Inputs(std::filesystem::path root, Watch watch = Watch::files);

  // The result depends on the contents of this file.
  void read(const std::filesystem::path& file);
  // The result depends on whether this file exists. Returns whether it does.
  bool sought(const std::filesystem::path& file);

  // Calls `note`, which makes the calls above, and returns the record. If it throws, the record is empty, so the build
  // serves this runtime and no other.
  std::string record_after(const std::function<void()>& note) const;

 private:
  struct Names {
    std::set<std::string> read;
    std::set<std::string> sought;
  };

  std::filesystem::path root_;
  Watch watch_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::map<std::string, Names> folders_;
};

// Nothing if the build is out of date, or has no record. Otherwise an empty string, unless files were touched or
// copied without being changed. Then it is a record with their new times, which spare the next check from reading them.
std::optional<std::string> check_inputs(std::string_view record, const std::filesystem::path& root);

// A weaker check for a build that was shipped to this machine, which need not have the headers at all: whether the
// files that were read are here, and now have other contents.
bool inputs_were_edited(std::string_view record, const std::filesystem::path& root);

}  // namespace kiln::core
