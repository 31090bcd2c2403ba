#include "support/test.hpp"

#include <cstdlib>
#include <fstream>

namespace test {

kiln_target target() {
  const char* given = std::getenv("KILN_TEST_TARGET");
  const std::string name = given != nullptr ? given : "host";
  if (!name.starts_with("cuda")) return kiln_target_host();
  return {KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, name == "cuda" ? 0 : std::stoi(name.substr(5))};
}

int sized(int for_gpu, int for_host) {
  const char* shrink = std::getenv("KILN_TEST_SHRINK");
  return on_gpu() ? std::max(for_gpu / (shrink != nullptr ? std::stoi(shrink) : 1), for_host) : for_host;
}

const kiln::Executor& on() {
  static const kiln::Runtime runtime;
  static const kiln::Executor executor = runtime.on(target());
  return executor;
}

void launch(const char* algorithm, kiln::ArgList args) {
  constexpr std::size_t kGuard = 67;
  constexpr std::uint8_t kDirt = 0xA7;
  const kiln::Plan plan = on().build(algorithm, args);
  const std::size_t bytes = plan.scratch_size(args);
  const auto scratch = filled(kGuard + bytes + kGuard, kDirt);
  plan.launch({scratch.data() + kGuard, bytes}, on().stream, args);
  REQUIRE(scratch.read(0, kGuard) == Bytes(kGuard, kDirt));
  REQUIRE(scratch.read(kGuard + bytes, kGuard) == Bytes(kGuard, kDirt));
}

void expect_error(kiln_status status, const std::vector<std::string>& words, const std::function<void()>& action) {
  try {
    action();
  } catch (const kiln::Error& error) {
    const std::string message = error.what();
    INFO(message);
    CHECK(std::string(kiln_status_name(error.status())) == kiln_status_name(status));
    for (const std::string& word : words) {
      INFO("expected to mention: " << word);
      CHECK(message.find(word) != std::string::npos);
    }
    return;
  }
  FAIL_CHECK("expected " << kiln_status_name(status) << " mentioning " << fmt::to_string(fmt::join(words, ", ")));
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "kiln tést XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string Folder::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories((path / name).parent_path());
  std::ofstream(path / name, std::ios::binary) << text;
  return path / name;
}

}  // namespace test
