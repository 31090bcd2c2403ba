// The layout of plugin ABI 1. A field may be appended, and its struct's size raised here. Any other change to these
// numbers breaks plugins that are already built, and needs a new KILN_ABI_MAJOR.
#include <boost/preprocessor.hpp>

#include "kiln/plugin.h"
#include "support/test.hpp"

namespace {
using Numbers = std::vector<std::size_t>;
}

// The offsets of the fields, and then the struct's size.
#define OFFSET(unused, Struct, field) offsetof(Struct, field),
#define LAYOUT(Struct, ...) \
  (Numbers{BOOST_PP_SEQ_FOR_EACH(OFFSET, Struct, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) sizeof(Struct)})

TEST_CASE("the ABI's structs keep their offsets") {
  CHECK(KILN_ABI_MAJOR == 1);
  CHECK(LAYOUT(kiln_plugin, size, abi_major, version, algorithms, algorithm_count, jit_version) ==
        Numbers{0, 8, 16, 24, 32, 40, 48});
  CHECK(LAYOUT(kiln_algorithm, size, name, parameters, parameter_count, describe, create, scratch_size, launch, destroy,
               check, description, parameter_descriptions,
               check_with_shapes) == Numbers{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104});
  CHECK(LAYOUT(kiln_parameter, size, name, role, traits, type, arguments, extent, in_place) ==
        Numbers{0, 8, 16, 20, 24, 32, 64, 72, 80});
  CHECK(LAYOUT(kiln_services, size, fail, recipe_file, recipe_source, recipe_host_source, recipe_constant,
               module_kernel, queue_launch, queue_zero, module_device, module_cluster, recipe_child, module_child,
               child_scratch_size,
               queue_child) == Numbers{0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120});
  CHECK(LAYOUT(kiln_device_info, size, name, ordinal, arch, multiprocessors, shared_limit, l2_bytes, clock_hz,
               memory_bytes_per_second, memory_pools) == Numbers{0, 8, 264, 268, 272, 276, 280, 288, 296, 304, 312});
  CHECK(LAYOUT(kiln_request, size, arch, shared_limit, shapes) == Numbers{0, 8, 12, 16, 24});
  CHECK(LAYOUT(kiln_shape, size, present, item_size, item_alignment, pack, contiguous, commutes, flag, indirect,
               given_item_size, rank_bits, in_memory, uniform,
               adds_integers) == Numbers{0, 8, 12, 16, 20, 24, 28, 32, 40, 48, 56, 60, 64, 68, 72});
  CHECK(LAYOUT(kiln_kernel_info, size, kernel, threads, resident_blocks) == Numbers{0, 8, 16, 20, 24});
  CHECK(LAYOUT(kiln_argument, data, size) == Numbers{0, 8, 16});
  CHECK(LAYOUT(kiln_size, bound, address) == Numbers{0, 8, 16});
  CHECK(LAYOUT(kiln_term, size, kind, text, type, number, parts, part_count) == Numbers{0, 8, 16, 24, 32, 40, 48, 56});
}

TEST_CASE("the ABI's constants keep their values") {
  CHECK(Numbers{KILN_ROLE_INPUT, KILN_ROLE_OUTPUT, KILN_ROLE_UPDATE, KILN_ROLE_POINTER, KILN_ROLE_VALUE,
                KILN_ROLE_OPERATOR, KILN_ROLE_SIZE, KILN_ROLE_FLAG} == Numbers{0, 1, 2, 3, 4, 5, 6, 7});
  CHECK(Numbers{KILN_PARAMETER_OPTIONAL, KILN_PARAMETER_TYPED, KILN_PARAMETER_INTEGERS, KILN_PARAMETER_FOLD,
                KILN_PARAMETER_ORDERING, KILN_PARAMETER_COUNT, KILN_PARAMETER_UNCHANGED_IN_PLACE,
                KILN_PARAMETER_INDEXED, KILN_PARAMETER_ON_DEVICE, KILN_PARAMETER_AT_MOST, KILN_PARAMETER_SORTED,
                KILN_PARAMETER_DISTINCT, KILN_PARAMETER_NUMERIC,
                KILN_PARAMETER_ANY_ORDER} == Numbers{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192});
  CHECK(Numbers{KILN_TERM_NONE, KILN_TERM_PARAMETER, KILN_TERM_ARRAY, KILN_TERM_SIZE, KILN_TERM_INTEGER,
                KILN_TERM_DEVICE_COUNT, KILN_TERM_BUILTIN, KILN_TERM_EXPRESSION, KILN_TERM_NOT, KILN_TERM_COUNTING,
                KILN_TERM_CONSTANT, KILN_TERM_DISCARD, KILN_TERM_TRANSFORM, KILN_TERM_TRANSFORM_OUTPUT, KILN_TERM_ZIP,
                KILN_TERM_PERMUTATION, KILN_TERM_OFFSET,
                KILN_TERM_REVERSE} == Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17});
  CHECK(Numbers{KILN_LAUNCH_DEPENDENT, KILN_OK, KILN_ERROR_ARGUMENT, KILN_ERROR_TYPE, KILN_ERROR_LIMIT,
                KILN_ERROR_PLUGIN, KILN_ERROR_UNSUPPORTED, KILN_ERROR_MEMORY} == Numbers{1, 0, 1, 2, 3, 9, 10, 14});
}
