// zstd (RFC 8878) compression of any input or output.
#pragma once

#include "formats/io/source.h"

struct ZSTD_CCtx_s;

namespace gpusign {

bool starts_with_zstd(Source& source);

// Decompresses any number of frames.
std::unique_ptr<Source> zstd_source(Source& inner);
// Decompresses a regular file, with up to `threads` frames decoded at once. If a frame is too large
// to hold in memory, zstd_source() streams it and the rest of the file.
std::unique_ptr<Source> parallel_zstd_source(DescriptorSource& file, unsigned threads);

class Compressor {
 public:
  Compressor();

  // One frame with a checksum, valid until the next call.
  std::string_view frame(std::string_view bytes);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  Buffer frame_;
};

}  // namespace gpusign
