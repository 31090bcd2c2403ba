include(cmake/KilnCuda.cmake)
include(cmake/KilnEmbed.cmake)

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(TBB 2021 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The public headers alone. Plugins use these and do not link libkiln.
add_library(kiln_headers INTERFACE)
target_include_directories(kiln_headers INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(kiln_headers INTERFACE cxx_std_20)

# Everything below the C API, for libkiln and for unit tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.cpp)
file(GLOB prelude CONFIGURE_DEPENDS jit/kiln/jit/*.hpp)
list(REMOVE_ITEM sources ${api_sources})
add_library(kiln_core STATIC ${sources})
kiln_embed(kiln_core BASE jit FILES ${prelude})
target_include_directories(kiln_core PUBLIC src jit)
target_include_directories(kiln_core SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(kiln_core PUBLIC kiln_headers kiln_cuda_headers Boost::headers fmt::fmt SQLite::SQLite3
                                       Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(kiln_core PRIVATE nlohmann_json::nlohmann_json TBB::tbb)
# ThreadSanitizer would see only that half of oneTBB's synchronisation which is in its headers, and report false races.
set_source_files_properties(src/host/threads.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
# A launch runs between calls of the driver, which leave little of it in the processor's predictor of indirect jumps.
set_source_files_properties(src/binding/signature.cpp PROPERTIES COMPILE_OPTIONS -fno-jump-tables)
set_source_files_properties(src/cuda/toolkit.cpp PROPERTIES COMPILE_DEFINITIONS
                            "KILN_BUILT_WITH_CUDA_ROOT=\"${KILN_CUDA_ROOT}\"")

# The files of each folder are compiled as one, which parses the headers and instantiates their templates once. CMake
# leaves out a file that has options of its own. So does this list, of files whose local names clash with a neighbour's.
set_source_files_properties(src/binding/accumulator.cpp src/binding/overlap.cpp src/descriptors/builtin.cpp
                            src/descriptors/snapshot.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# In a large unit GCC inlines less, which these files on the path of a launch cannot afford.
set_source_files_properties(src/loader/loader.cpp src/runtime/cuda_plan.cpp src/runtime/host_plan.cpp src/runtime/runtime.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(source IN LISTS sources api_sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()

add_library(kiln SHARED ${api_sources})
add_library(kiln::kiln ALIAS kiln)
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln PUBLIC kiln_headers PRIVATE kiln_core)
# It holds the driver and the compilers for the life of the process, so dlclose() must leave it in place.
target_link_options(kiln PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,defs
                                 LINKER:-z,nodelete)
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(kiln kiln_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                                VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
