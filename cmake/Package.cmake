# Installs the CMake and pkg-config files and the modulefile, which still work if the install is
# moved. It also installs the licence and the manual, and sets up CPack.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Rubato)
set(staged ${PROJECT_BINARY_DIR}/package)
install(EXPORT RubatoTargets NAMESPACE Rubato:: DESTINATION ${config_folder})
configure_package_config_file(cmake/RubatoConfig.cmake.in ${staged}/RubatoConfig.cmake
                              INSTALL_DESTINATION ${config_folder} NO_SET_AND_CHECK_MACRO)
# Like the soname, this rule accepts only the same minor version.
write_basic_package_version_file(${staged}/RubatoConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/RubatoConfig.cmake ${staged}/RubatoConfigVersion.cmake
        DESTINATION ${config_folder})

function(rubato_pkg_config name description libs include_folder)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${folder} OUTPUT_VARIABLE to_prefix)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
             OUTPUT_VARIABLE to_headers)
  configure_file(cmake/rubato.pc.in ${staged}/${name}.pc @ONLY)
  install(FILES ${staged}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

rubato_pkg_config(rubato "${PROJECT_DESCRIPTION}" -lrubato "")
rubato_pkg_config(rubato-scalapack "Rubato behind ScaLAPACK's symbols"
                  -Wl,--push-state,--no-as-needed,-lrubato_scalapack,--pop-state "")
if(RUBATO_HAS_FORTRAN)
  install(EXPORT RubatoFortranTargets NAMESPACE Rubato:: DESTINATION ${config_folder})
  rubato_pkg_config(rubato-fortran "Rubato's Fortran module" "-lrubato_fortran -lrubato"
                    /rubato/fortran)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/rubato)
  install(FILES CHANGELOG.md CITATION.cff CONTRIBUTING.md LICENSE README.md DESTINATION ${manual})
  install(DIRECTORY docs DESTINATION ${manual})

  set(modules rubato/modulefiles/rubato)
  file(RELATIVE_PATH module_to_prefix ${CMAKE_INSTALL_FULL_DATADIR}/${modules} ${CMAKE_INSTALL_PREFIX})
  configure_file(cmake/modulefile.in ${staged}/modulefile @ONLY)
  install(FILES ${staged}/modulefile DESTINATION ${CMAKE_INSTALL_DATADIR}/${modules}
          RENAME ${PROJECT_VERSION})

  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME rubato)
  set(CPACK_PACKAGE_VENDOR Rubato)
  set(CPACK_PACKAGE_CONTACT "The Rubato project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3-matplotlib)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build[^/]*/")
  include(CPack)
endif()
