# The install rules. Every path is relative, so the tree can be moved. The component `runtime` holds what a program
# needs to run, and `development` what hosts and plugins need to build.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Kiln")
get_property(plugins GLOBAL PROPERTY KILN_PLUGINS)

set_target_properties(kiln_headers PROPERTIES EXPORT_NAME headers)
set_target_properties(kiln_sdk PROPERTIES EXPORT_NAME sdk)
install(TARGETS kiln kiln_headers kiln_sdk EXPORT KilnTargets
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS ${plugins} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/kiln/plugins" COMPONENT runtime)

if(KILN_BUILD_TOOLS)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(kiln_cli PROPERTIES EXPORT_NAME cli INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS kiln_cli EXPORT KilnTargets RUNTIME COMPONENT runtime)
  install(TARGETS kiln_conformance EXPORT KilnTargets ARCHIVE COMPONENT development)
  install(DIRECTORY sdk/conformance/include/kiln TYPE INCLUDE COMPONENT development)
endif()

file(GLOB plugin_headers plugins/*/include/kiln)
install(DIRECTORY core/include/kiln core/jit/kiln sdk/include/kiln ${plugin_headers} TYPE INCLUDE COMPONENT development)

install(EXPORT KilnTargets NAMESPACE kiln:: DESTINATION "${package_dir}" COMPONENT development)
configure_package_config_file(core/cmake/KilnConfig.cmake.in package/KilnConfig.cmake
                              INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/KilnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/KilnConfig.cmake" "${PROJECT_BINARY_DIR}/package/KilnConfigVersion.cmake"
              core/cmake/KilnEmbed.cmake sdk/cmake/KilnAddPlugin.cmake sdk/cmake/plugin_exports.map
        DESTINATION "${package_dir}" COMPONENT development)

file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(core/cmake/kiln.pc.in package/kiln.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/kiln.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
        COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "kiln-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
