cmake_minimum_required(VERSION 3.22)
project(gpusign VERSION 0.1.0 LANGUAGES CXX)

option(GPUSIGN_CUDA "Build the GPU back end if the CUDA Toolkit is present" ON)
option(GPUSIGN_RELEASE "Build for every GPU architecture, and not only this machine's" OFF)
option(GPUSIGN_TESTS "Build the tests" OFF)
option(GPUSIGN_WERROR "Treat warnings as errors" OFF)
option(GPUSIGN_PCH "Precompile headers: quicker from scratch, but clang's tools cannot read them" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(gpu/cuda.cmake)
include(gpu/vector.cmake)

# Fused multiply-add would make two builds round, and so sign, differently.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-Wall;-Wextra;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr>")
# Line numbers serve profilers. A release is small instead: the driver unpacks only what it loads.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CUDA>:$<IF:$<BOOL:${GPUSIGN_RELEASE}>,-Xfatbin=-compress-all,-lineinfo>>")
if(GPUSIGN_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)

function(gpusign_precompile target)
  if(GPUSIGN_PCH)
    set(headers algorithm array atomic chrono condition_variable functional map memory mutex
                optional span string thread unordered_map vector ${ARGN})
    list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${headers})
  endif()
endfunction()

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME gpusign)
add_subdirectory(gpu)
add_subdirectory(formats)
add_subdirectory(cli)
add_subdirectory(man)
add_subdirectory(samples)
if(GPUSIGN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cli/package/package.cmake)
