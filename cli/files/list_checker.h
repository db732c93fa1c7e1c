// Reads a signed list to its end and checks its signatures and its seal. It looks at no other file.
#pragma once

#include "cli/files/file_job.h"
#include "cli/files/walker.h"
#include "cli/system/spill.h"
#include "formats/file_set/file_set.h"

namespace gpusign {

struct ListedFile {
  // Values of `signer` that no key has as its cache id.
  static constexpr uint64_t kUnsigned = 0;
  static constexpr uint64_t kBadSignature = UINT64_MAX;
  static constexpr uint64_t kUntrusted = UINT64_MAX - 1;

  std::string path;
  Content content;
  uint64_t signer = kUnsigned;  // The key under which its own signature is valid.
};

struct CheckedList {
  // The entries that were selected, in order. They wait here until the seal, which comes last, is
  // checked. To read the list twice would not do: it may be a pipe, or change in between.
  void push(const ListedFile& file);
  bool pop(ListedFile& file);  // After the last push. False at the end.

  std::vector<Failure> flaws;  // If there are any, nothing else here may be believed.
  Seal seal;
  uint64_t signer = ListedFile::kUnsigned;  // What each entry must have.
  std::vector<std::string> unmatched;       // The paths of the selection that hold no entry.
  uint64_t entries_left = 0;
  std::unique_ptr<Spill> entries = std::make_unique<Spill>(size_t{32} << 20);
};

// The list is the job's one input. Its seal is always checked against every entry, and an entry's
// own signature if `selection` covers it. Throws UsageError if one of the outputs is a listed file.
CheckedList check_list(FileJob& job, const PathSet& selection);

}  // namespace gpusign
