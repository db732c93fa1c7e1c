// An input with its compression and UTF-16 taken off, each recognised by its first bytes.
#pragma once

#include "formats/io/source.h"

namespace gpusign {

// The text that a worker reads at once. It fits a core's cache, and is still there when scanned.
inline constexpr size_t kWindowBytes = size_t{256} << 10;

// Bytes of an input that end at a border between records. One thread cuts, and any may then load.
struct Piece {
  virtual ~Piece() = default;

  // Appends to `bytes` what is `deferred`, if anything is. False, with a fault, if that fails.
  bool load() { return load_window({}, SIZE_MAX); }
  // The same, but only up to the last border in about `size` bytes. The rest stays deferred.
  bool load_window(Border border, size_t size);
  virtual void clear();

  Buffer bytes;
  std::optional<FileRange> deferred;  // Where `bytes` are, if they are yet to be read.
  uint64_t passed = 0;                // Lines or records that were passed before `bytes`.
  std::optional<Fault> fault;         // What ended the input, after these bytes.
};

class DecodedSource {
 public:
  // Up to `threads` decode the zstd frames of a regular file.
  explicit DecodedSource(int fd, Tap tap = {}, unsigned threads = 1)
      : descriptor_(fd, std::move(tap)), threads_(threads) {}

  // Recognises the encoding, once. It waits for the first bytes, and may throw InputDamage. Only
  // text is converted from UTF-16.
  Source& open(bool is_text = true);

  // Appends what put_back() left, then reads until there are `goal` bytes, or until there are more
  // than `seen` and the input pauses. Cutters of text use it.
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
  const unsigned threads_;
  std::unique_ptr<Source> zstd_;
  std::unique_ptr<Source> utf16_;
  Source* decoded_ = nullptr;
  Buffer carry_;  // What was read from a stream after the last cut.
};

}  // namespace gpusign
