find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(gpusign_formats STATIC
  archive_builder.cpp
  archive_cutter.cpp
  archive_layout.cpp
  archive_parser.cpp
  der.cpp
  encoding.cpp
  fields.cpp
  json_scanner.cpp
  json_string.cpp
  jsonl_cutter.cpp
  jsonl_splitter.cpp
  key_file.cpp
  member_text.cpp
  pem.cpp
  reader.cpp
  source.cpp
  writer.cpp
  zstd_stream.cpp
)
target_include_directories(gpusign_formats SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(gpusign_formats PUBLIC ${ZSTD_LIBRARY})
