// An input with its compression and UTF-16 taken off, each recognised by its first bytes.
#pragma once

#include "formats/io/source.h"

namespace gpusign {

// Bytes of an input that end at a border between records. One thread cuts, and any may then load.
struct Piece {
  virtual ~Piece() = default;

  // Reads `deferred`. False, with a fault, if that fails.
  bool load();
  virtual void clear();

  Buffer bytes;
  std::optional<FileRange> deferred;  // Where `bytes` are, if they are yet to be read.
  uint64_t passed = 0;                // Lines or records before it that lie outside the FilePart.
  std::optional<Fault> fault;         // What ended the input, after these bytes.
};

class DecodedSource {
 public:
  explicit DecodedSource(int fd, Tap tap = {}) : descriptor_(fd, std::move(tap)) {}

  // Recognises the encoding, once. It waits for the first bytes, and may throw InputDamage.
  Source& open();

  // Appends what put_back() left, then reads until there are `goal` bytes, or until those after the
  // first `seen` have waited long enough for more. Cutters of text use it.
  Source::Outcome fill(Buffer& text, size_t goal, size_t seen);
  void put_back(std::string_view rest);

  // The descriptor, if it is a regular file whose bytes need no decoding. Else null.
  DescriptorSource* plain_file();
  [[nodiscard]] bool compressed() const { return zstd_ != nullptr; }
  // Bytes not yet read, which are known only for an uncompressed regular file.
  [[nodiscard]] std::optional<uint64_t> bytes_left() const;
  // From 0 to 1. Known for any regular file.
  [[nodiscard]] std::optional<double> fraction_read(FilePart part) const;
  void cancel() { descriptor_.cancel(); }

 private:
  DescriptorSource descriptor_;
  std::unique_ptr<Source> zstd_;
  std::unique_ptr<Source> utf16_;
  Source* decoded_ = nullptr;
  Buffer carry_;  // What was read from a stream after the last cut.
};

}  // namespace gpusign
