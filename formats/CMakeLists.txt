find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE format_sources CONFIGURE_DEPENDS *.cpp)
add_library(gpusign_formats STATIC ${format_sources})
target_include_directories(gpusign_formats SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(gpusign_formats PUBLIC ${ZSTD_LIBRARY})
