# The `package` target: a .tar.gz and, where Debian's tools are, a .deb of all that is installed.
if(GPUSIGN_RELEASE AND NOT LOWDOWN)
  message(FATAL_ERROR "gpusign: a release needs lowdown, for the man pages")
endif()

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
else()
  message(STATUS "gpusign: dpkg-shlibdeps is missing, so the packages include no .deb")
endif()

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME gpusign-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_PACKAGE_CONTACT "The gpusign project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "sign and verify post-quantum signatures in bulk")
set(CPACK_PACKAGE_DESCRIPTION
  "Signs manifests and file sets, and verifies X.509 certificates, with ML-DSA,\nSLH-DSA, Falcon or XMSS.\n")
if(GPUSIGN_WITH_CUDA)
  string(APPEND CPACK_PACKAGE_DESCRIPTION
    "It uses an NVIDIA GPU if a driver is installed, and otherwise the CPU.")
else()
  string(APPEND CPACK_PACKAGE_DESCRIPTION "This build is for the CPU only.")
endif()
# `git archive` makes the source package; CPack's would hold the build directories.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
# The CUDA runtime is static and looks for the driver as it runs, so neither is a dependency.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, bats (>= 1.7), jq, man-db, parallel")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_INSTALL_CMAKE_PROJECTS "")
set(CPACK_INSTALL_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_stage.cmake)
set(CPACK_GPUSIGN_BUILD ${PROJECT_BINARY_DIR})
include(CPack)
