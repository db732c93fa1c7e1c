# Sets GPUSIGN_WITH_CUDA, and enables the language if a toolkit that speaks C++20 is present.
set(GPUSIGN_WITH_CUDA OFF)
if(NOT GPUSIGN_CUDA)
  message(STATUS "gpusign: building for the CPU only (GPUSIGN_CUDA is off)")
  return()
endif()

# A release must not lose its GPU code by accident.
function(gpusign_lacks_cuda why)
  if(GPUSIGN_RELEASE)
    message(FATAL_ERROR "gpusign: ${why}\nFor a release without GPU code, add -DGPUSIGN_CUDA=OFF.")
  endif()
  message(NOTICE "gpusign: building for the CPU only; ${why}")
endfunction()

# Machine code for each generation of card that the toolkit knows. The driver compiles the newest
# PTX for later cards, and the oldest for those in between, such as Jetsons.
function(gpusign_choose_release_architectures known)
  foreach(architecture 75 80 86 89 90 100 120)
    if(architecture IN_LIST known)
      list(APPEND chosen ${architecture})
    else()
      message(NOTICE "gpusign: CUDA ${CUDAToolkit_VERSION} has no code for sm_${architecture}")
    endif()
  endforeach()
  list(POP_FRONT chosen oldest)
  list(POP_BACK chosen newest)
  list(TRANSFORM chosen APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${oldest} ${chosen} ${newest}
      CACHE STRING "GPU architectures to build for")
endfunction()

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  gpusign_lacks_cuda("the GPU needs CUDA Toolkit 12 or later")
  return()
endif()
execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-arch OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")

if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  # The user has chosen.
elseif(GPUSIGN_RELEASE)
  gpusign_choose_release_architectures("${known}")
else()
  # The newest that the toolkit knows and this machine's first card (else an H100) can run.
  execute_process(COMMAND nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capability ERROR_QUIET)
  set(card 90)
  if(capability MATCHES "^([0-9]+)\\.([0-9])")
    set(card ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  set(best 0)
  foreach(architecture IN LISTS known)
    if(architecture LESS_EQUAL card AND architecture GREATER best)
      set(best ${architecture})
    endif()
  endforeach()
  if(best EQUAL 0)
    gpusign_lacks_cuda("this toolkit has no code for sm_${card}")
    return()
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${best} CACHE STRING "GPU architectures to build for")
endif()

# A toolkit refuses host compilers that are newer than itself.
file(WRITE ${PROJECT_BINARY_DIR}/probe.cu "#include <array>\n")
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin=${CMAKE_CUDA_HOST_COMPILER})
endif()
if(NOT CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${host_compiler} -std=c++20 -c probe.cu
                  WORKING_DIRECTORY ${PROJECT_BINARY_DIR} RESULT_VARIABLE failed ERROR_VARIABLE why)
  if(failed)
    gpusign_lacks_cuda(
      "nvcc does not work here (CMAKE_CUDA_HOST_COMPILER can name an older g++):\n${why}")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
# CMake before 3.25.2 does not know this flag.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
message(STATUS "gpusign: building for the GPU architectures ${CMAKE_CUDA_ARCHITECTURES}")
set(GPUSIGN_WITH_CUDA ON)
