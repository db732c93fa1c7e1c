find_package(GTest REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(nlohmann_json REQUIRED)

# Tests are built lightly: what they exercise is in the libraries.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O1>")

add_subdirectory(secrets)

# A suite is one test to ctest: a bats file, a GoogleTest program or a shard of one.
# ctest starts the suites with the highest COST first.
function(gpusign_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "" COST "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${suite_COMMAND} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES COST ${suite_COST} ENVIRONMENT "${suite_ENVIRONMENT}")
endfunction()

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS formats/*_test.cpp cli/*_test.cpp fuzz/*.cpp)
list(FILTER unit_sources EXCLUDE REGEX "/libfuzzer.cpp$")
add_executable(unit_tests ${unit_sources})
set_source_files_properties(formats/properties_test.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUSIGN_FUZZ_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus")
set_source_files_properties(fuzz/fast_path.cpp cli/records/fast_path_test.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUSIGN_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(unit_tests PRIVATE gpusign_cli GTest::gtest_main)
gpusign_precompile(unit_tests random gtest/gtest.h)
# With precompiled headers, GCC 12 sees an overflow in std::string that is not there.
set_source_files_properties(formats/text/encoding_test.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
gpusign_add_suite(unit_tests COST 2 COMMAND unit_tests --gtest_color=no)

file(GLOB engine_sources CONFIGURE_DEPENDS gpu/*/*_test.cpp support/*.cpp)
if(GPUSIGN_WITH_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS support/*.cu)
endif()
add_executable(engine_tests ${engine_sources} ${cuda_sources})
file(GLOB vector_sources CONFIGURE_DEPENDS support/vector/*.cpp)
gpusign_vector_sources(engine_tests ${vector_sources})
target_link_libraries(engine_tests PRIVATE
  gpusign_engine gpusign_formats OpenSSL::Crypto nlohmann_json::nlohmann_json GTest::gtest_main)
gpusign_precompile(engine_tests random gtest/gtest.h)
foreach(shard 0 1)
  gpusign_add_suite(engine_tests.${shard} COST 3 COMMAND engine_tests --gtest_color=no
    ENVIRONMENT GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=${shard})
endforeach()

set(slow_bats faults secrets shards slh_dsa xmss_keys xmss_state)
file(GLOB bats_files CONFIGURE_DEPENDS bats/*.bats)
foreach(file ${bats_files})
  get_filename_component(name ${file} NAME_WE)
  set(cost 1)
  if(name IN_LIST slow_bats)
    set(cost 2)
  endif()
  gpusign_add_suite(${name}.bats COST ${cost} COMMAND bats --tap --print-output-on-failure ${file}
    ENVIRONMENT GPUSIGN=$<TARGET_FILE:gpusign>)
endforeach()

# gpusign over a simulated CUDA runtime. The linker sends each call named here to the simulation.
if(GPUSIGN_WITH_CUDA)
  add_executable(gpusign_simulated simulated_card/runtime.cpp ../cli/main.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS simulated_card/runtime.cpp)
  file(STRINGS simulated_card/runtime.cpp wrapped REGEX "__wrap_")
  string(REGEX MATCHALL "__wrap_[A-Za-z0-9_]+" wrapped "${wrapped}")
  list(TRANSFORM wrapped REPLACE "^__wrap_" "LINKER:--wrap=")
  target_link_options(gpusign_simulated PRIVATE ${wrapped})
  target_link_libraries(gpusign_simulated PRIVATE gpusign_cli)
endif()

# gpusign with a null engine in the place of the GPU, to time the host's part of a job.
add_executable(gpusign_null bench/null_engine.cpp ../cli/main.cpp)
target_link_libraries(gpusign_null PRIVATE gpusign_cli)

add_executable(make_leaves bench/make_leaves.cpp support/quick_signers.cpp)
target_link_libraries(make_leaves PRIVATE gpusign_engine gpusign_formats)

# Preloaded into gpusign by support/faults/sweep.py. Fortified headers would rename what it defines.
add_library(fault_injector MODULE support/faults/injector.cpp)
target_compile_options(fault_injector PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(fault_injector PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(fault_injector PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# For thread_sanitizer.sh, which need not compile the rest.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  add_executable(thread_tests cli/job/pipeline_test.cpp gpu/base/worker_pool_test.cpp
    gpu/cuda/gpu_engine_test.cpp gpu/engine/choice_test.cpp gpu/runtime/key_cache_test.cpp
    gpu/runtime/wave_runner_test.cpp)
  target_link_libraries(thread_tests PRIVATE gpusign_cli GTest::gtest_main)
endif()
