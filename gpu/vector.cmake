# Only Highway's headers are used: gpu/base/instruction_set.cpp chooses a set at run time.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  set(GPUSIGN_VECTOR_SETS AVX2 AVX3)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(GPUSIGN_VECTOR_SETS NEON)
endif()

# Adds sources to a target once for each vector set. Pragmas enable the set, not flags, so an
# inline function that they share with other sources is still safe on any processor.
function(gpusign_vector_sources target)
  if(NOT ARGN)
    return()
  endif()
  set(first ON)
  foreach(set IN LISTS GPUSIGN_VECTOR_SETS)
    add_library(${target}_${set} OBJECT ${ARGN})
    target_include_directories(${target}_${set} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
    target_compile_definitions(${target}_${set} PRIVATE
      HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_${set})
    # No other compiler's code is passed a vector, so notes on GCC's old ABI would only alarm.
    target_compile_options(${target}_${set} PRIVATE -Wno-psabi)
    if(set STREQUAL NEON)
      # Highway's own functions ask for this. The compiler never uses it unbidden.
      target_compile_options(${target}_${set} PRIVATE -march=armv8-a+crypto)
    endif()
    # A linter need see each source only once.
    set_target_properties(${target}_${set} PROPERTIES EXPORT_COMPILE_COMMANDS ${first})
    set(first OFF)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${set}>)
  endforeach()
endfunction()
