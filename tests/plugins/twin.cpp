// Built twice. The two plugins share every name but the algorithm's, and each writes its own number.
#include <kiln/sdk.hpp>

using namespace kiln;

// GCC makes one such variable serve the whole process, if it is exported.
__attribute__((visibility("default"))) inline std::string& twin_source() {
  static std::string text = "#define NUMBER " TWIN R"(
    #ifdef __CUDACC_RTC__
    extern "C" __global__ void sign(kiln::arg::out out) { *out = NUMBER; }
    #else
    void run(kiln::arg::out out, kiln::arg::rash) { *out = NUMBER; }
    #endif
  )";
  return text;
}

struct Twin {
  static constexpr auto name = "twin" TWIN;

  static void describe(Recipe& recipe) {
    if (recipe["rash"].flag == 13) throw std::out_of_range("a rash decision");
    recipe.file("twin.cuh", twin_source());
    recipe.source("twin.cuh");
    recipe.host_source("twin.cuh");
  }

  explicit Twin(Module& module) : kernel(module, "sign", 1) {}

  void run(Queue& queue, Pointer<"out", int, Extent<"1">> out, Flag<"rash"> /*rash*/) const {
    queue.launch(kernel, 1, out);
  }

  Kernel kernel;
};

KILN_PLUGIN(Twin)
