// Reads a signed list to its end and checks its signatures and its seal. It looks at no other file.
#pragma once

#include "cli/files/entry_spool.h"
#include "cli/files/file_job.h"

namespace gpusign {

struct CheckedList {
  struct Flaw {
    Reason reason;
    std::string detail;
  };

  std::vector<Flaw> flaws;  // If there are any, nothing else here may be believed.
  Seal seal;
  uint64_t signer = ListedFile::kUnsigned;  // What each entry must have.
  EntrySpool entries;                       // Those that were selected, in order.
  std::vector<std::string> unmatched;       // The paths of the selection that hold no entry.
};

// The seal is always checked against every entry. An entry's own signature is checked if
// `selection` covers it. Throws UsageError if one of the job's outputs is a listed file.
CheckedList check_list(FileJob& job, Input& input, const PathSet& selection);

}  // namespace gpusign
