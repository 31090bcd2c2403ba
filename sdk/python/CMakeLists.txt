find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(kiln_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(kiln_python PRIVATE kiln::kiln Boost::headers fmt::fmt Python::NumPy ${CMAKE_DL_LIBS})
# GCC 12 wrongly warns about nanobind's std::optional.
target_compile_options(kiln_python PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")
# A call makes dozens of short calls into Python and libkiln, which then skip the procedure linkage table.
target_compile_options(kiln_python PRIVATE -fno-plt)
set_target_properties(kiln_python PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
# Only the path of a call is worth the compiler's time.
set_source_files_properties(src/descriptors.cpp src/module.cpp PROPERTIES COMPILE_OPTIONS -O1)
# The others are compiled as one, but for the file that imports NumPy's API and one whose local names would clash.
set_target_properties(kiln_python nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(src/dtypes.cpp src/placement.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# With links to the sources beside the extension, the build's folder `python` serves as PYTHONPATH.
set(package "${PROJECT_BINARY_DIR}/python/kiln")
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}"
                                             INSTALL_RPATH "$ORIGIN/lib")
file(MAKE_DIRECTORY "${package}")
file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/kiln" kiln/*)
list(REMOVE_ITEM modules __pycache__)
foreach(module IN LISTS modules)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/kiln/${module}" "${package}/${module}" SYMBOLIC)
endforeach()

install(TARGETS kiln_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
