# The programs behind tests/bats/secrets.bats.
include(CheckIncludeFileCXX)
check_include_file_cxx(valgrind/memcheck.h HAS_VALGRIND_HEADER)
if(HAS_VALGRIND_HEADER)
  add_executable(taint_check taint_check.cpp)
  target_link_libraries(taint_check PRIVATE gpusign_engine)
endif()

add_library(keep_memory MODULE keep_memory.cpp)
set_target_properties(keep_memory PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
