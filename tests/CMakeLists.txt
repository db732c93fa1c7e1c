find_package(GTest REQUIRED)

# Tests are built lightly: what they exercise is in the libraries.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.cpp)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB vector_sources CONFIGURE_DEPENDS support/vector/*.cpp)
set_source_files_properties(${unit_sources} ${support_sources} ${vector_sources}
  PROPERTIES COMPILE_OPTIONS -O1)
if(GPUSIGN_WITH_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS support/*.cu)
endif()

add_executable(unit_tests ${unit_sources} ${support_sources} ${cuda_sources})
gpusign_vector_sources(unit_tests ${vector_sources})
target_link_libraries(unit_tests PRIVATE gpusign_cli GTest::gtest_main)
add_test(NAME unit_tests COMMAND unit_tests)
