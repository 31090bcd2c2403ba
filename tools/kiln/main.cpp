// The kiln command.
#include <cstdio>
#include <cstring>

#include "kiln/c/status.h"
#include "verbs.hpp"

int main(int argc, char** argv) try {
  using namespace kiln::cli;
  CLI::App app("Inspects, fills and ships Kiln's cache, and checks an installation.", "kiln");
  app.set_version_flag("--version", std::string("kiln ") + kiln_version());
  app.require_subcommand(1);
  add_cache_verbs(app);
  add_plugin_verbs(app);
  add_warm_verb(app);
  add_doctor_verb(app);

  int status = 0;
  try {
    app.parse(argc, argv);
  } catch (const CLI::RuntimeError& error) {
    status = error.get_exit_code();
  } catch (const CLI::ParseError& error) {
    status = app.exit(error) == 0 ? 0 : kMisused;
  }
  if (std::fflush(stdout) != 0) throw std::runtime_error(std::string("cannot write: ") + std::strerror(errno));
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln: %s\n", error.what());
  return kiln::cli::kFailed;
}
