// Turns the columns of one archive chunk back into records.
#pragma once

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

 private:
  // Items back to back, read from the front.
  struct Column {
    std::string_view lengths;
    std::string_view items;

    std::string_view take();
  };

  bool read_key_entries(Column keys);
  bool assemble(std::vector<Member>& members);

  uint64_t position_ = 0;
  Column texts_, messages_, signatures_;
  std::string_view key_indices_, shapes_;
  std::vector<Member> key_members_;
  std::vector<size_t> key_ends_;  // The members of entry i, from 1, end at key_ends_[i].
};

}  // namespace gpusign
