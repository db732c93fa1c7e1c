find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
# zstd's allocator hooks, with which its buffers are wiped, are stable only in a static link.
find_library(ZSTD_STATIC_LIBRARY libzstd.a REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8/unchecked.h PATH_SUFFIXES utf8cpp REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

file(GLOB_RECURSE format_sources CONFIGURE_DEPENDS *.cpp)
add_library(gpusign_formats STATIC ${format_sources})
target_include_directories(gpusign_formats SYSTEM
  PUBLIC ${UTFCPP_INCLUDE_DIR} PRIVATE ${ZSTD_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
# Of the engine it uses only gpu/base and gpu/text.
target_link_libraries(gpusign_formats PUBLIC gpusign_engine OpenSSL::Crypto ${ZSTD_STATIC_LIBRARY})
