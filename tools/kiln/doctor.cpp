// kiln doctor. It tries each part, because a file that is there may still not work.
#include "cuda/compilers.hpp"
#include "cuda/driver.hpp"
#include "describe.hpp"
#include "host/compiler.hpp"
#include "kiln/kiln.hpp"
#include "stores.hpp"
#include "verbs.hpp"

namespace kiln::cli {
namespace {

using namespace core;

// A missing part only rules out some uses. A broken one is there, or was asked for, and does not work.
constexpr const char* kOk = "ok";
constexpr const char* kMissing = "missing";
constexpr const char* kBroken = "broken";

constexpr const char* kGetToolkit =
    "Install CUDA 13, or the wheels nvidia-cuda-nvrtc, nvidia-nvjitlink, nvidia-cuda-cccl, nvidia-cuda-runtime and "
    "nvidia-cuda-crt of one release, and set KILN_CUDA_ROOT to the toolkit or to their folder nvidia/cu13.";

class Doctor {
 public:
  void check_gpu() {
    const bool driver = check(
        "driver", kMissing, "Install NVIDIA's driver 580 or newer. The host target and `kiln warm --arch` need none.",
        [] {
          const cuda::Driver& api = cuda::Driver::get();
          int version = 0;
          api.cuDriverGetVersion(&version);
          return fmt::format("CUDA {}.{} ({})", version / 1000, version % 1000 / 10, api.library.location().string());
        });
    int count = 0;
    if (driver) cuda::Driver::get().cuDeviceGetCount(&count);
    if (count == 0)
      add("GPU", kMissing, "none", driver ? "Check CUDA_VISIBLE_DEVICES, and that a container is given the GPU." : "");
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      check("GPU", kMissing, "Kiln needs sm_75 (Turing) or newer.", [&] {
        const kiln_device_info gpu = device(ordinal);
        std::string text = fmt::format("{}: {}, sm_{}", ordinal, +gpu.name, gpu.arch);
        if (gpu.arch < cuda::kOldestArch) throw Error(KILN_ERROR_UNSUPPORTED, text);
        return text;
      });
    }
  }

  void check_toolkit() {
    const cuda::Toolkit toolkit(settings_);
    if (toolkit.id.empty()) {
      add("CUDA compilers", kMissing, "only what is cached or bundled runs on the GPU" + toolkit.problem, kGetToolkit);
      return add("CUDA headers", kMissing, "none", "");
    }
    const auto compile = [&](const char* source) {
      return cuda::compile_to_ltoir(toolkit, {.label = "trial", .source = source}, cuda::kOldestArch);
    };
    const bool compilers = check("CUDA compilers", kBroken, kGetToolkit, [&] {
      const std::string first = compile("__global__ void first() {}");
      const std::string second = compile("__global__ void second() {}");
      cuda::link_to_cubin(toolkit, std::array<std::string_view, 2>{first, second}, {}, cuda::kOldestArch);
      return fmt::format("{}\n{}\n{}", toolkit.nvrtc.string(), toolkit.nvjitlink.string(), toolkit.id);
    });
    if (!compilers) return;
    check("CUDA headers", kBroken, kGetToolkit, [&] {
      compile("#include <cub/block/block_scan.cuh>\n#include <cuda_fp16.h>");
      return toolkit.include_flags.front().substr(2);
    });
  }

  void check_host_compiler() {
    const host::Compiler compiler(settings_);
    check("host compiler", compiler.id.empty() ? kMissing : kBroken,
          "Install g++ 12 or newer, or name a C++20 compiler in KILN_CXX.", [&] {
            core::Settings uncached = settings_;
            uncached.cache_disabled = true;
            Cache cache(uncached);
            host::build_library(cache, compiler, {},
                                {.label = "trial", .source = "#include \"kiln/jit/arg.hpp\"\nvoid run() {}"}, {},
                                nullptr);
            return fmt::format("{} ({})", compiler.path.string(), compiler.id);
          });
  }

  void check_plugins() {
    std::vector<std::string> algorithms;
    for (const PluginInfo& plugin : plugins(Runtime())) {
      if (!plugin.error.empty())
        add("plugin", kBroken, plugin.error, "Rebuild it against this release, or take it off the search path.");
      algorithms.insert(algorithms.end(), plugin.algorithms.begin(), plugin.algorithms.end());
    }
    if (algorithms.empty())
      return add("plugins", kBroken, "none", "Reinstall Kiln, or name their folder in KILN_PLUGIN_PATH.");
    add("plugins", kOk, fmt::to_string(fmt::join(algorithms, ", ")), "");
  }

  void check_cache() {
    if (settings_.cache_disabled) return add("cache", kMissing, "it is turned off", "Unset KILN_CACHE_DISABLE.");
    check("cache", kBroken,
          "`kiln cache verify --repair` mends damage. Otherwise set KILN_CACHE_DIR to a folder of your own, on a disk "
          "with room and working locks.",
          [&] {
            const Source cache;
            const Store store = cache.open_or_create();
            store.record({});
            return fmt::format("{}: {}, {} of {}", cache.file(), entries_text(store.count()), size_text(store.bytes()),
                               size_text(settings_.cache_max_size));
          });
    for (const std::filesystem::path& file : settings_.cache_bundles) {
      check("bundle", kBroken, "Export it again, or take it out of KILN_CACHE_BUNDLES.", [&] {
        const Source bundle(file);
        if (!bundle.is_bundle()) fail(KILN_ERROR_ARGUMENT, "{} is a folder", file.string());
        return fmt::format("{}: {}", file.string(), entries_text(bundle.open().count()));
      });
    }
  }

  bool healthy() const {
    return std::ranges::none_of(findings_, [](const Json& finding) { return finding["status"] == kBroken; });
  }

  void print(bool json) const {
    if (json) return print_json({{"version", kiln_version()}, {"healthy", healthy()}, {"checks", findings_}});
    Table rows{{"Kiln", kOk, kiln_version()}};
    for (const Json& finding : findings_) {
      std::vector<std::string> heading{finding["part"], finding["status"]};
      const std::string text = finding["detail"].get<std::string>() + "\n" + finding["remedy"].get<std::string>();
      for (const std::string_view line : lines_of(text)) {
        rows.push_back(std::exchange(heading, {"", ""}));
        rows.back().emplace_back(line);
      }
    }
    print_table(rows);
  }

 private:
  void add(const char* part, const char* status, const std::string& detail, const char* remedy) {
    findings_.push_back({{"part", part}, {"status", status}, {"detail", detail}, {"remedy", remedy}});
  }

  // `trial` describes the part, or throws.
  bool check(const char* part, const char* if_it_fails, const char* remedy, const std::function<std::string()>& trial) {
    try {
      add(part, kOk, trial(), "");
      return true;
    } catch (const std::exception& error) {
      const auto* const own = dynamic_cast<const Error*>(&error);
      add(part, own != nullptr && own->status() == KILN_ERROR_DRIVER ? kBroken : if_it_fails, error.what(), remedy);
      return false;
    }
  }

  const core::Settings settings_{};
  std::vector<Json> findings_;
};

}  // namespace

void add_doctor_verb(CLI::App& app) {
  CLI::App& verb =
      *app.add_subcommand("doctor", "Check the driver, compilers, plugins and cache, and say how to mend them");
  const CLI::Option* json = verb.add_flag("--json")->description("Print JSON");
  verb.callback([json] {
    Doctor doctor;
    doctor.check_gpu();
    doctor.check_toolkit();
    doctor.check_host_compiler();
    doctor.check_plugins();
    doctor.check_cache();
    doctor.print(json->count() > 0);
    if (!doctor.healthy()) throw CLI::RuntimeError(kFailed);
  });
}

}  // namespace kiln::cli
