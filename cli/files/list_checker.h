// Reads a signed list to its end and checks its signatures and its seals. It looks at no other
// file.
#pragma once

#include "cli/files/file_job.h"
#include "cli/system/spill.h"

namespace gpusign {

struct ListedFile : Entry {
  // Values of `signer` that no key has as its cache id.
  static constexpr uint64_t kUnsigned = 0;
  static constexpr uint64_t kBadSignature = UINT64_MAX;
  static constexpr uint64_t kUntrusted = UINT64_MAX - 1;

  uint64_t signer = kUnsigned;  // The key under which its own signature is valid.
  std::string line;             // Only if ListDemands::keeps_lines.
};

// Entries in order, in bounded memory. All are pushed before any is popped.
class EntryQueue {
 public:
  void push(const ListedFile& file);
  bool pop(ListedFile& file);  // False at the end.
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] const std::string& first_path() const { return first_path_; }

 private:
  uint64_t size_ = 0;
  std::string first_path_;
  std::unique_ptr<Spill> spill_ = std::make_unique<Spill>(size_t{32} << 20);
};

struct CheckedList {
  // Those that were selected. They wait here until the seals, which come last, are checked. To read
  // the list twice would not do: it may be a pipe, or change in between.
  EntryQueue entries;
  std::vector<Failure> flaws;  // If there are any, nothing else here may be believed.
  Seal seal;                   // What all its seals state.
  std::vector<FileSetLine> seal_lines;
  // What each entry must have. Nothing if their key is not trusted, but that of another seal is.
  std::optional<uint64_t> signer;
  std::vector<std::string> unmatched;  // The paths of the selection that hold no entry.
};

// The list is the job's one input, and must meet its `demands`. Seals are always checked against
// every entry, and an entry's own signature if `selection` covers it. Throws UsageError if one of
// the outputs is a listed file.
CheckedList check_list(FileJob& job, const PathSet& selection);

// For a job that signs: reports the flaws and withholds the output, if there are any.
bool is_sound(FileJob& job, const CheckedList& list);

}  // namespace gpusign
