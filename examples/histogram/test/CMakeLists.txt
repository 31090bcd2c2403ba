find_package(Catch2 REQUIRED)
add_executable(histogram_test test.cpp)
target_link_libraries(histogram_test PRIVATE kiln::conformance Catch2::Catch2WithMain)
target_compile_definitions(histogram_test PRIVATE PLUGIN="$<TARGET_FILE:histogram>")
add_dependencies(histogram_test histogram)

# Each case is a test of its own, so that one that is skipped for want of a GPU cannot hide another's failure.
add_test(NAME conformance COMMAND histogram_test "the plugin conforms")
add_test(NAME counts COMMAND histogram_test "samples are counted*")
add_test(NAME many_bins COMMAND histogram_test "the GPU counts*")
set_tests_properties(conformance PROPERTIES SKIP_REGULAR_EXPRESSION "conformance SKIPPED")
set_tests_properties(many_bins PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
