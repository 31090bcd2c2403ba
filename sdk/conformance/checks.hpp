// The checks. Each returns if it passes, throws Skip if it cannot run, and otherwise throws what is wrong.
#pragma once

#include <array>
#include <stdexcept>

#include "form.hpp"

namespace kiln::conformance {

struct Skip : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The reason is that the machine has no CUDA driver or no GPU.
struct NoGpu : Skip {
  using Skip::Skip;
};

// The sizes at which an algorithm is run. The last takes several tiles of any usual size, and ends in a partial one.
constexpr std::array<std::int64_t, 4> kSizes{0, 1, 1000, 100'003};

// Of a file that the loader has accepted.
void check_exports(const std::string& file);
void check_recipe(const std::string& file, std::size_t algorithm, const std::vector<int>& architectures);

// Each of these also fails if a call changes an input, or writes outside an array or its scratch.
void check_host_variant(const Executor& host, const Form& form);
void check_empty_input(const Executor& gpu, const Form& form);
void check_dirty_scratch(const Executor& gpu, const Form& form);
void check_graph_replay(const Executor& gpu, const Form& form);
void check_agreement(const Executor& gpu, const Executor& host, const Form& form);

// These run on either target. They are for forms that have a size marked ON_DEVICE, and an output marked AT_MOST.
void check_device_counts(const Executor& on, const Form& form);
void check_short_outputs(const Executor& on, const Form& form);

}  // namespace kiln::conformance
