#include "support/output.hpp"

#include <fcntl.h>

#include <cstdio>
#include <fstream>

#include "support/test.hpp"

namespace test {

void redirect(int descriptor, const std::filesystem::path& file) {
  const int opened = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(opened, descriptor);
  close(opened);
}

std::string written_to(int descriptor, const std::function<void()>& action) {
  const Folder folder;
  const auto restore = [descriptor](const int* saved) { dup2(*saved, descriptor), close(*saved); };
  std::fflush(nullptr);
  const int saved = dup(descriptor);
  const std::unique_ptr<const int, decltype(restore)> restorer(&saved, restore);
  redirect(descriptor, folder.path / "output");
  action();
  std::fflush(nullptr);
  std::ifstream file(folder.path / "output");
  return {std::istreambuf_iterator<char>(file), {}};
}

std::size_t occurrences(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

}  // namespace test
