#include "cuda/compilers.hpp"

#include <nvJitLink.h>
#include <nvrtc.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/shared_library.hpp"

namespace kiln::core::cuda {
namespace {

namespace fs = std::filesystem;

constexpr kiln_status kMissing = KILN_ERROR_TOOLCHAIN;

// NVRTC opens its built-ins by bare name, which finds a library that is already loaded.
SharedLibrary load_nvrtc(const fs::path& path, SharedLibrary& builtins) {
  for (const fs::path& file : fs::directory_iterator(path.parent_path())) {
    if (file.filename().string().starts_with("libnvrtc-builtins.so.13")) {
      builtins = load_library(file, KILN_ERROR_TOOLCHAIN, "NVRTC's built-ins");
    }
  }
  return load_library(path, KILN_ERROR_TOOLCHAIN, "NVRTC");
}

struct Nvrtc {
  explicit Nvrtc(const fs::path& path) : library(load_nvrtc(path, builtins)) {}

  SharedLibrary builtins;
  SharedLibrary library;
  KILN_IMPORT(nvrtcVersion);
  KILN_IMPORT(nvrtcGetNumSupportedArchs);
  KILN_IMPORT(nvrtcGetSupportedArchs);
  KILN_IMPORT(nvrtcGetErrorString);
  KILN_IMPORT(nvrtcCreateProgram);
  KILN_IMPORT(nvrtcDestroyProgram);
  KILN_IMPORT(nvrtcCompileProgram);
  KILN_IMPORT(nvrtcGetProgramLogSize);
  KILN_IMPORT(nvrtcGetProgramLog);
  KILN_IMPORT(nvrtcGetLTOIRSize);
  KILN_IMPORT(nvrtcGetLTOIR);
};

struct NvJitLink {
  explicit NvJitLink(const fs::path& path) : library(load_library(path, KILN_ERROR_TOOLCHAIN, "nvJitLink")) {}

  SharedLibrary library;
  KILN_IMPORT(nvJitLinkVersion);
  KILN_IMPORT(nvJitLinkCreate);
  KILN_IMPORT(nvJitLinkDestroy);
  KILN_IMPORT(nvJitLinkAddData);
  KILN_IMPORT(nvJitLinkComplete);
  KILN_IMPORT(nvJitLinkGetErrorLogSize);
  KILN_IMPORT(nvJitLinkGetErrorLog);
  KILN_IMPORT(nvJitLinkGetLinkedCubinSize);
  KILN_IMPORT(nvJitLinkGetLinkedCubin);
};

struct Libraries {
  explicit Libraries(const Toolkit& toolkit) : compiler(toolkit.nvrtc), linker(toolkit.nvjitlink) {
    std::pair<int, int> made;
    std::pair<unsigned, unsigned> understood;
    compiler.nvrtcVersion(&made.first, &made.second);
    linker.nvJitLinkVersion(&understood.first, &understood.second);
    linker_name = fmt::format("nvJitLink {}.{} ({})", understood.first, understood.second, toolkit.nvjitlink.string());
    compiler_name = fmt::format("NVRTC {}.{} ({})", made.first, made.second, toolkit.nvrtc.string());
    if (made > std::pair<int, int>(understood)) {
      fail(KILN_ERROR_TOOLCHAIN, "{} is newer than {}, which cannot link its output", compiler_name, linker_name);
    }
    int count = 0;
    compiler.nvrtcGetNumSupportedArchs(&count);
    architectures.resize(count);
    compiler.nvrtcGetSupportedArchs(architectures.data());
  }

  // The tools themselves would report an unknown architecture as a fault of the code.
  void require(int arch) const {
    if (std::ranges::find(architectures, arch) != architectures.end()) return;
    fail(KILN_ERROR_TOOLCHAIN,
         "{} cannot build for sm_{}, but only for sm_{}. Set KILN_CUDA_ROOT to a CUDA 13 that can", compiler_name, arch,
         fmt::join(architectures, ", "));
  }

  Nvrtc compiler;
  NvJitLink linker;
  std::string compiler_name;
  std::string linker_name;
  std::vector<int> architectures;
};

const Libraries& libraries(const Toolkit& toolkit) {
  toolkit.require();
  static std::mutex mutex;
  static auto& loaded = *new std::map<fs::path, Libraries>;
  const std::scoped_lock lock(mutex);
  return loaded.try_emplace(toolkit.nvrtc, toolkit).first->second;
}

// Both libraries return bytes through a pair of calls.
template <class Handle, class GetSize, class Get>
std::string fetch(Handle handle, GetSize get_size, Get get) {
  std::size_t size = 0;
  get_size(handle, &size);
  std::string bytes(size, '\0');
  if (size > 0) get(handle, bytes.data());
  return bytes;
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size());
  std::ranges::transform(strings, pointers.begin(), &std::string::c_str);
  return pointers;
}

}  // namespace

std::span<const int> supported_architectures(const Toolkit& toolkit) { return libraries(toolkit).architectures; }

// Multiplies and adds are not fused, or the same expression could round differently in two places of one kernel.
std::vector<std::string> compile_options(const Unit& unit, int arch) {
  std::vector<std::string> options{fmt::format("-arch=compute_{}", arch),
                                   "-std=c++20",
                                   "-dlto",
                                   "-default-device",
                                   "-no-source-include",
                                   "-no-cache",
                                   "-modify-stack-limit=false",
                                   "-w"};
  const auto fuses = [](const std::string& flag) { return flag.find("-fmad") != std::string::npos; };
  if (std::ranges::none_of(unit.flags, fuses)) options.emplace_back("-fmad=false");
  options.insert(options.end(), unit.flags.begin(), unit.flags.end());
  return options;
}

std::string compile_to_ltoir(const Toolkit& toolkit, const Unit& unit, int arch) {
  const Libraries& loaded = libraries(toolkit);
  loaded.require(arch);
  const Nvrtc& api = loaded.compiler;
  std::vector<const char*> names;
  std::vector<std::string> texts;  // NVRTC needs a zero byte after each.
  for (const std::span<const SourceView> files : {prelude(), std::span<const SourceView>(*unit.files)}) {
    for (const SourceView& file : files) {
      names.push_back(file.name.c_str());
      texts.emplace_back(file.text);
    }
  }
  std::vector<std::string> options = compile_options(unit, arch);
  options.insert(options.end(), toolkit.include_flags.begin(), toolkit.include_flags.end());

  nvrtcProgram program = nullptr;
  nvrtcResult result = api.nvrtcCreateProgram(&program, unit.source.c_str(), (unit.label + "_unit.cu").c_str(),
                                              static_cast<int>(names.size()), c_strings(texts).data(), names.data());
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(&program, api.nvrtcDestroyProgram);
  if (result == NVRTC_SUCCESS) {
    result = api.nvrtcCompileProgram(program, static_cast<int>(options.size()), c_strings(options).data());
  }
  if (result != NVRTC_SUCCESS) {
    const std::string log = fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    fail(KILN_ERROR_COMPILE, "the {} code does not compile for sm_{} ({}):\n{}", unit.label, arch,
         api.nvrtcGetErrorString(result), log.c_str());
  }
  return fetch(program, api.nvrtcGetLTOIRSize, api.nvrtcGetLTOIR);
}

// Code is generated at the link, so the float options must be repeated there.
std::vector<std::string> link_options(const Unit& operands, int arch) {
  std::map<std::string, bool> floats{{"fma", false}};
  for (const std::string& given : operands.flags) {
    const std::string flag = given.substr(std::min(given.find_first_not_of('-'), given.size()));
    const std::string name = flag.substr(0, flag.find('='));
    if (name == "use_fast_math") floats.insert({{"ftz", true}, {"prec-div", false}, {"prec-sqrt", false}});
    if (name == "ftz" || name == "prec-div" || name == "prec-sqrt" || name == "fmad") {
      floats[name == "fmad" ? "fma" : name] = flag.ends_with("true");
    }
  }
  std::vector<std::string> options{fmt::format("-arch=sm_{}", arch), "-lto", "-no-cache", "-optimize-unused-variables"};
  // A program's kernels are optimised side by side.
  options.insert(options.end(), {"-split-compile=4", "-Xptxas=--split-compile=4"});
  for (const auto& [name, on] : floats) options.push_back(fmt::format("-{}={:d}", name, on));
  return options;
}

std::string link_to_cubin(const Toolkit& toolkit, std::span<const std::string_view> units, const Unit& operands,
                          int arch) {
  const Libraries& loaded = libraries(toolkit);
  loaded.require(arch);
  const NvJitLink& api = loaded.linker;
  const std::vector<std::string> options = link_options(operands, arch);
  nvJitLinkHandle handle = nullptr;
  nvJitLinkResult result = api.nvJitLinkCreate(&handle, options.size(), c_strings(options).data());
  const std::unique_ptr<nvJitLinkHandle, decltype(api.nvJitLinkDestroy)> owner(&handle, api.nvJitLinkDestroy);
  const auto add = [&](nvJitLinkInputType format, std::string_view bytes, const char* name) {
    if (result == NVJITLINK_SUCCESS) result = api.nvJitLinkAddData(handle, format, bytes.data(), bytes.size(), name);
  };
  for (const std::string_view unit : units) add(NVJITLINK_INPUT_LTOIR, unit, "generated unit");
  for (const LinkInput& input : operands.link_inputs) {
    const bool is_ptx = input.format == KILN_PTX;  // The linker needs that with its closing zero byte.
    add(is_ptx ? NVJITLINK_INPUT_PTX : NVJITLINK_INPUT_LTOIR,
        {input.bytes.c_str(), input.bytes.size() + (is_ptx ? 1 : 0)}, "compiled operator");
  }
  if (result == NVJITLINK_SUCCESS) result = api.nvJitLinkComplete(handle);

  // With PTX among the inputs, an unresolved function shows in the log alone.
  const std::string log = fetch(handle, api.nvJitLinkGetErrorLogSize, api.nvJitLinkGetErrorLog);
  if (result != NVJITLINK_SUCCESS || log.find("error") != std::string::npos) {
    fail(KILN_ERROR_LINK, "{} failed for sm_{} with error {}{}:\n{}", loaded.linker_name, arch,
         static_cast<int>(result),
         operands.link_inputs.empty() ? "" : " (LTO-IR must come from CUDA 13, and be no newer than the linker)",
         log.c_str());
  }
  return fetch(handle, api.nvJitLinkGetLinkedCubinSize, api.nvJitLinkGetLinkedCubin);
}

}  // namespace kiln::core::cuda
