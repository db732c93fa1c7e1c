# The programs behind tests/bats/secrets.bats.
find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h)
if(VALGRIND_INCLUDE_DIR)
  add_executable(taint_check taint_check.cpp)
  target_include_directories(taint_check SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIR})
  target_link_libraries(taint_check PRIVATE gpusign_engine)
endif()

add_library(keep_memory MODULE keep_memory.cpp)
set_target_properties(keep_memory PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
