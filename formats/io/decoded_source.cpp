#include "formats/io/decoded_source.h"

#include "formats/io/compression.h"
#include "formats/io/zstd_stream.h"

namespace gpusign {

Source& DecodedSource::open() {
  Source* source = &descriptor_;
  if (starts_with_zstd(*source)) {
    zstd_ = zstd_source(*source);
    source = zstd_.get();
  }
  refuse_foreign_compression(*source);
  utf16_ = utf16_source(*source);
  return utf16_ ? *utf16_ : *source;
}

DescriptorSource* DecodedSource::plain_file() {
  return !zstd_ && !utf16_ && descriptor_.seekable() ? &descriptor_ : nullptr;
}

std::optional<uint64_t> DecodedSource::bytes_left() const {
  if (compressed() || !descriptor_.seekable()) return std::nullopt;
  return descriptor_.bytes_left();
}

std::optional<double> DecodedSource::fraction_read(FilePart part) const {
  if (!descriptor_.seekable()) return std::nullopt;
  const uint64_t position = descriptor_.position();
  if (part.is_whole()) part.end = position + descriptor_.bytes_left();
  return static_cast<double>(std::clamp(position, part.begin, part.end) - part.begin) /
         static_cast<double>(part.end - part.begin);
}

}  // namespace gpusign
