// Judges the seals at the end of a list.
#pragma once

#include "cli/files/hasher.h"
#include "cli/files/list_checker.h"

namespace gpusign {

// What a seal must state of the entries so far.
class EntrySum {
 public:
  // The two below, for one entry.
  bool add(const Entry& entry);
  // False unless it follows the last in order, and has the version and the hash of the others.
  bool admit(const Entry& entry);
  // Of admitted entries.
  void add_statements(std::string_view statements);

  [[nodiscard]] uint64_t count() const { return count_; }
  // Gives `seal` their count and digest. With no entries, the digest keeps its kind.
  void put_into(Seal& seal) const;
  // How they differ from what `seal` states. Empty if they do not.
  [[nodiscard]] std::string difference(const Seal& seal) const;

 private:
  uint64_t count_ = 0;
  std::string last_path_;
  std::optional<uint64_t> version_;
  std::optional<HashKind> hash_;
  std::optional<Hasher> statements_;
};

// Fills in the rest of a list that has its seal lines, and names it in the job's summary.
Failure judge_seals(FileJob& job, const EntrySum& entries, CheckedList& list);

// Adds the seal's terms and these signers to the job's summary and report.
void name_in_summary(Job& job, const Seal& seal, std::span<const KnownKey* const> signers);

}  // namespace gpusign
