// The commonest mistakes each have a code of their own, and a message that names the cause.
#include "kiln/reduce.hpp"
#include "kiln/segmented_reduce.hpp"
#include "support/output.hpp"
#include "support/test.hpp"

using namespace test;

TEST_CASE("errors are the same with a cold cache and a warm one, and print nothing on standard output") {
  constexpr int kCount = 1000000;
  const auto items = filled(kCount, 1.0F);
  const auto result = filled(1, 99.0F);
  float* const in = items.data();
  float* const out = result.data();
  const Folder folder;
  for (const char* cache : {"cold", "warm"}) {
    CAPTURE(cache);
    const kiln::Runtime runtime{{"KILN_CACHE_DIR", folder.path / "cache"}};
    const kiln::Executor on = runtime.on(target());
    const auto fails = [](kiln_status status, const std::vector<std::string>& words, const auto& call) {
      expect_error(status, words, [&] {
        std::exception_ptr error;
        CHECK(written_to(STDOUT_FILENO, [&] {
                try {
                  call();
                } catch (const kiln::Error&) {
                  error = std::current_exception();
                }
              }).empty());
        if (error) std::rethrow_exception(error);
      });
    };

    fails(KILN_ERROR_COMPILE, {"expression", "error"},
          [&] { kiln::reduce(on, in, out, 9, Operator::expression("a +* ) b")); });
    const auto unlinked = Operator::source("float absent(float); float f(float a, float) { return absent(a); }", "f");
    fails(KILN_ERROR_LINK, {"absent"}, [&] { kiln::reduce(on, in, out, 9, unlinked); });
    fails(KILN_ERROR_TYPE, {"'begin'", "float32"},
          [&] { kiln::segmented_reduce(on, in, out, 1, in, in + 1, KILN_PLUS); });
    if (on_gpu()) {  // The host takes no scratch.
      const kiln::Plan plan = on.build("reduce", in, out, 0, KILN_PLUS);
      const std::size_t needed = plan.scratch_size(in, out, kCount, KILN_PLUS);
      const Buffer<char> scratch(on, 1);
      fails(KILN_ERROR_SCRATCH, {"scratch", std::to_string(needed)}, [&] {
        plan.launch({scratch.data(), 1}, nullptr, in, out, kCount, KILN_PLUS);
      });
    }
  }
  CHECK(result.read()[0] == 99);
}
