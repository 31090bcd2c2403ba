find_package(Catch2 REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(fmt REQUIRED)

# What every Catch2 program here shares, main() included.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(kiln_test_support OBJECT ${support})
target_include_directories(kiln_test_support PUBLIC .)
target_link_libraries(kiln_test_support PUBLIC kiln::kiln kiln_cuda_headers Catch2::Catch2 fmt::fmt ${CMAKE_DL_LIBS})
target_compile_options(kiln_test_support PRIVATE -O1)
set_target_properties(kiln_test_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB sources CONFIGURE_DEPENDS algorithms/*.cpp descriptors/*.cpp runtime/*.cpp runtime/*.c loader/*.cpp)
add_executable(kiln-tests ${sources})
target_link_libraries(kiln-tests PRIVATE kiln_test_support Boost::headers)
target_compile_options(kiln-tests PRIVATE -O1)
target_precompile_headers(kiln-tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/test.hpp>")
# With a precompiled std::string, GCC 12 wrongly warns about array bounds in these.
set_source_files_properties(descriptors/iterators.cpp descriptors/numbers.cpp runtime/gpu.cpp
                            PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# The files of these folders are short, so each folder is compiled as one.
set_target_properties(kiln-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(folder loader runtime)
  file(GLOB group ${folder}/*.cpp)
  set_source_files_properties(${group} PROPERTIES UNITY_GROUP ${folder})
endforeach()
find_library(NVRTC_LIBRARY libnvrtc.so.13 PATHS "${KILN_CUDA_ROOT}" PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH REQUIRED)
set_source_files_properties(descriptors/compiled.cpp PROPERTIES COMPILE_DEFINITIONS
                            "NVRTC_LIBRARY=\"${NVRTC_LIBRARY}\"")

# A folder with a CMakeLists.txt of its own brings its own programs and tests.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()

configure_file(support/precompiling-c++ precompiling/c++ COPYONLY)

# Each file is one test for each target. `cuda` is skipped, and says so, where there is no GPU. `cuda:75` builds for the
# features and limits of the oldest card, on whatever GPU there is.
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
  cmake_path(GET name STEM file)
  set(targets host cuda)
  if(name MATCHES "\\.c$")
    continue()
  elseif(file STREQUAL "misaligned")
    set(targets cuda cuda:75)
  elseif(name MATCHES "^algorithms/")
    list(APPEND targets cuda:75)
  elseif(file STREQUAL "architectures")
    set(targets host)
  elseif(file STREQUAL "gpu")
    set(targets cuda)
  endif()
  foreach(target IN LISTS targets)
    add_test(NAME ${target}/${file} COMMAND kiln-tests --filenames-as-tags "[#${file}]")
    set_tests_properties(${target}/${file} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
      ENVIRONMENT "KILN_TEST_TARGET=${target};KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kiln-cache")
    if(name MATCHES "^(algorithms|descriptors)/")
      set_tests_properties(${target}/${file} PROPERTIES
        ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/precompiling")
    endif()
  endforeach()
endforeach()
