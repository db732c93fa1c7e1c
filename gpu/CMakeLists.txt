find_library(GMP_LIBRARY gmp REQUIRED)
find_library(GMPXX_LIBRARY gmpxx REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/vector/[^/]+$|/cuda/(cuda_device|no_cuda).cpp$")
add_library(gpusign_engine STATIC ${engine_sources})
target_link_libraries(gpusign_engine
  PUBLIC ${GMPXX_LIBRARY} ${GMP_LIBRARY} OpenSSL::Crypto Threads::Threads)

# -O3 unrolls its many loops over lanes, which takes three times as long and gains nothing.
set_source_files_properties(schemes/slh_dsa/slh_dsa.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2;-ftree-vectorize>")

file(GLOB vector_sources CONFIGURE_DEPENDS */vector/*.cpp schemes/*/vector/*.cpp)
gpusign_vector_sources(gpusign_engine ${vector_sources})

if(GPUSIGN_WITH_CUDA)
  file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS *.cu)
  target_sources(gpusign_engine PRIVATE cuda/cuda_device.cpp ${kernel_sources})
  target_compile_definitions(gpusign_engine PUBLIC GPUSIGN_WITH_CUDA)
  # The static runtime lets the binary start on a machine with no driver.
  target_link_libraries(gpusign_engine PUBLIC CUDA::cudart_static)
else()
  target_sources(gpusign_engine PRIVATE cuda/no_cuda.cpp)
endif()
