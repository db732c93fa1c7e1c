// Turns the columns of one archive chunk back into records.
#pragma once

#include "formats/json/plain_record.h"
#include "formats/records/archive_layout.h"

namespace gpusign {

class ArchiveParser {
 public:
  // Checks the payload against the header, and that its columns fill it exactly. Returns why no
  // record of this chunk can be read, if that is so.
  std::optional<Fault> open(const archive::Header& header, std::string_view payload);

  // Limits next() to these records of the open chunk, the first of them at `position`.
  void select(uint32_t first, uint32_t count, uint64_t position);

  // Gives the open chunk's next record. Repeated fields are left for the caller to find.
  bool next(Record& record);

  // Looks at the next record, if it is plain and has both binary columns; pass() then passes it.
  bool peek_plain(PlainRecord& record);
  void pass();

 private:
  // Items back to back, read from the front.
  struct Column {
    std::string_view lengths;
    std::string_view items;

    [[nodiscard]] std::string_view front() const;
    std::string_view take();
  };

  bool read_key_entries(Column keys);
  bool read_plain_key(uint32_t key);
  bool assemble(std::vector<Member>& members);

  uint64_t position_ = 0;
  Column texts_, messages_, signatures_;
  std::string_view key_indices_, shapes_;
  std::vector<Member> key_members_;
  std::vector<size_t> key_ends_;             // The members of entry i, from 1, end at key_ends_[i].
  std::vector<std::string_view> key_texts_;  // Entry i is key_texts_[i - 1].
  uint32_t plain_key_ = 0;  // The entry that was last found plain, and its members.
  PlainRecord plain_key_members_;
};

}  // namespace gpusign
