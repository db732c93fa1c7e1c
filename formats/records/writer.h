// Writes JSONL or an archive, with or without zstd. Many threads render blocks of records, each
// with its own BlockWriter; one Framer then sees the blocks in order.
#pragma once

#include <memory>

#include "formats/records/reader.h"

namespace gpusign {

struct OutputFormat {
  Format format = Format::kJsonl;
  bool compressed = false;
  bool keeps_lines = false;  // Even the blocks of an archive have `lines`.
};

// Bytes that are ready for the output.
struct Block {
  std::string_view bytes;
  uint64_t records = 0;
  uint64_t checksum = 0;
  std::string_view lines;  // The same records as plain JSONL.
};

class BlockWriter {
 public:
  explicit BlockWriter(OutputFormat format);
  ~BlockWriter();

  // `records_before` counts the records of all earlier blocks.
  void begin(uint64_t records_before);
  // Copies what it needs. The members have distinct names and valid JSON values. Unless they pass
  // fits_record_limit it throws std::length_error, since no reader would take them back.
  void add(std::span<const Member> members);
  // Valid until the next begin(). Empty if nothing was added.
  Block finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class Framer {
 public:
  explicit Framer(OutputFormat format) : format_(format) {}

  // What goes before the first block and after the last.
  [[nodiscard]] std::string opening() const;
  void count(const Block& block);
  [[nodiscard]] std::string closing() const;

  [[nodiscard]] uint64_t records() const { return records_; }

 private:
  OutputFormat format_;
  uint64_t records_ = 0;
  uint64_t checksum_ = 0;
};

}  // namespace gpusign
