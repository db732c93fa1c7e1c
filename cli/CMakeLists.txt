find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)

# All but main(), so that the unit tests can link it.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM cli_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(gpusign_cli STATIC ${cli_sources})
target_include_directories(gpusign_cli SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_link_libraries(gpusign_cli
  PUBLIC gpusign_engine gpusign_formats OpenSSL::Crypto nlohmann_json::nlohmann_json)
gpusign_precompile(gpusign_cli filesystem)
set_source_files_properties(commands/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUSIGN_VERSION="${PROJECT_VERSION}")

add_executable(gpusign main.cpp)
target_link_libraries(gpusign PRIVATE gpusign_cli)
# Binding a symbol late saves the registers, and any key in them, on the stack.
target_link_options(gpusign PRIVATE LINKER:-z,now)
install(TARGETS gpusign)

# The completion scripts are installed, and built in for `gpusign completions`.
foreach(shell bash zsh fish)
  file(READ commands/completions/gpusign.${shell} ${shell}_script)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS commands/completions/gpusign.${shell})
endforeach()
configure_file(commands/completions/scripts.h.in generated/cli/commands/completions/scripts.h @ONLY)
set_source_files_properties(commands/completions.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

include(GNUInstallDirs)
install(FILES commands/completions/gpusign.bash RENAME gpusign
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES commands/completions/gpusign.zsh RENAME _gpusign
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES commands/completions/gpusign.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
