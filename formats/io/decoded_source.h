// An input with its compression and UTF-16 taken off, each recognised by its first bytes.
#pragma once

#include "formats/io/source.h"

namespace gpusign {

class DecodedSource {
 public:
  explicit DecodedSource(int fd, Tap tap = {}) : descriptor_(fd, std::move(tap)) {}

  // Called once. It waits for the first bytes, and may throw InputDamage.
  Source& open();

  // The descriptor, if it is a regular file whose bytes need no decoding. Else null.
  DescriptorSource* plain_file();
  [[nodiscard]] bool compressed() const { return zstd_ != nullptr; }
  // Known for an uncompressed regular file.
  [[nodiscard]] std::optional<uint64_t> bytes_left() const;
  // From 0 to 1. Known for any regular file.
  [[nodiscard]] std::optional<double> fraction_read(FilePart part) const;
  void cancel() { descriptor_.cancel(); }

 private:
  DescriptorSource descriptor_;
  std::unique_ptr<Source> zstd_;
  std::unique_ptr<Source> utf16_;
};

}  // namespace gpusign
