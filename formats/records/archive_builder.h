// Gathers records into the columns of archive chunks.
#pragma once

#include "formats/io/buffer.h"
#include "formats/records/archive_layout.h"

namespace gpusign {

class ArchiveBuilder {
 public:
  // Chunks are appended to `out`.
  explicit ArchiveBuilder(Buffer& out);

  void begin(uint64_t records_before);
  // Given fits_record_limit(members).
  void add(std::span<const Member> members);
  // Returns what these chunks add to the trailer's checksum.
  uint64_t finish();

 private:
  // The lengths of a run of items, and the items back to back.
  struct Column {
    Buffer lengths;
    Buffer items;
    size_t closed = 0;

    // What was appended to `items` since the last call becomes one item.
    void close_item();
    void clear();
  };

  bool store_raw(const Member& member, Buffer& items);
  uint32_t take_key_entry();
  uint32_t intern(std::string_view entry);
  [[nodiscard]] std::string_view key_entry(uint32_t index) const;
  [[nodiscard]] std::array<std::string_view, 10> payload_parts() const;
  [[nodiscard]] size_t payload_size() const;
  void flush();
  void clear_columns();

  Buffer& out_;
  uint64_t records_before_ = 0;
  uint64_t checksum_ = 0;
  uint32_t records_ = 0;

  Column keys_, texts_, messages_, signatures_;
  Buffer key_indices_, shapes_;

  std::vector<size_t> key_ends_;     // Entry i, from 1, ends at key_ends_[i].
  std::vector<uint16_t> key_table_;  // Open addressing, at most half full.
  uint32_t last_key_ = 0;

  std::vector<Member> rest_;  // The members of this record that are in no column yet.
  Buffer scratch_;
};

}  // namespace gpusign
