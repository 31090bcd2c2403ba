# kiln_add_plugin(TARGET SOURCES file... [KERNELS file...] [NAME name] [VERSION version])
#
# Builds the plugin NAME.so, where NAME defaults to TARGET. Name it after its algorithm, so that the loader finds it
# without opening the others. KERNELS are the files that are compiled at run time: device code and the host variant.
# They are embedded, together with the SDK's headers under kiln/device.
function(kiln_add_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "NAME;VERSION" "SOURCES;KERNELS")
  if(NOT plugin_NAME)
    set(plugin_NAME ${target})
  endif()
  if(NOT DEFINED plugin_VERSION)
    set(plugin_VERSION "${PROJECT_VERSION}")
  endif()
  if(plugin_UNPARSED_ARGUMENTS OR NOT plugin_SOURCES)
    message(FATAL_ERROR "Usage: kiln_add_plugin(TARGET SOURCES file... [KERNELS file...] [NAME name] [VERSION version])")
  endif()
  string(PREPEND target "${KILN_PLUGIN_TARGET_PREFIX}")

  add_library(${target} MODULE ${plugin_SOURCES})
  target_link_libraries(${target} PRIVATE kiln::sdk)
  target_compile_definitions(${target} PRIVATE KILN_PLUGIN_VERSION="${plugin_VERSION}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin_exports.map")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME "${plugin_NAME}" PREFIX "" C_VISIBILITY_PRESET hidden
                                             CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

  # The C++ layer always reads the embedded files. A plugin in C brings its own text, and needs no C++ compiler.
  list(FILTER plugin_SOURCES EXCLUDE REGEX "\\.[ch]$")
  if(plugin_SOURCES OR plugin_KERNELS)
    get_property(sdk GLOBAL PROPERTY KILN_SDK_INCLUDE_DIR)
    file(GLOB device_headers CONFIGURE_DEPENDS "${sdk}/kiln/device/*")
    kiln_embed(${target} BASE "${sdk}" FILES ${device_headers} BASE "${CMAKE_CURRENT_SOURCE_DIR}" FILES ${plugin_KERNELS})
  endif()
endfunction()
