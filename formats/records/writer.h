// Writes JSONL or an archive, with or without zstd. Many threads render blocks of records, each
// with its own BlockWriter; one Envelope then sees the blocks in order.
#pragma once

#include "formats/io/zstd_stream.h"
#include "formats/records/archive_builder.h"
#include "formats/records/reader.h"

namespace gpusign {

struct OutputFormat {
  Format format = Format::kJsonl;
  bool compressed = false;
  // It is for a shard: even the blocks of an archive have `lines`, and every line is a record.
  bool is_shard = false;
};

// Bytes that are ready for the output.
struct Block {
  std::string_view bytes;
  uint64_t records = 0;  // Exact for an archive. Lines that were added together count as one.
  uint64_t checksum = 0;
  std::string_view lines;  // The same records as plain JSONL.
};

class BlockWriter {
 public:
  explicit BlockWriter(OutputFormat format);

  // `records_before` counts the records of all earlier blocks.
  void begin(uint64_t records_before);

  // Copies what it needs. The members have distinct names and valid JSON values. Unless they pass
  // fits_record_limit it throws std::length_error, since no reader would take them back.
  void add(std::span<const Member> members);

  // Adds a line that is not JSON, given without its line feed. A shard holds it as a message.
  void add_text(std::string_view line);

  // Adds lines that are already spelt, or one in parts; or gives all the lines so far. JSONL only.
  void add_lines(std::string_view lines);
  void add_line(const auto&... parts) {
    (lines_.append(parts), ...);
    ++records_;
  }
  // spell(out) writes at most `room` bytes, and returns their end.
  void add_line_in_place(size_t room, const auto& spell) {
    char* out = lines_.room(room);
    lines_.commit(spell(out) - out);
    ++records_;
  }
  [[nodiscard]] std::string_view lines() const { return lines_.view(); }
  void cut_lines(size_t size) {
    lines_.truncate(size);
    records_ = size != 0 ? 1 : 0;
  }

  // Valid until the next begin(). Empty if nothing was added.
  Block finish();

 private:
  const bool is_shard_;
  Buffer lines_;
  Buffer chunks_;
  uint64_t records_ = 0;
  std::optional<ArchiveBuilder> archive_;
  std::optional<Compressor> compressor_;
};

// What goes before the first block and after the last.
class Envelope {
 public:
  explicit Envelope(OutputFormat format) : format_(format) {}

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
