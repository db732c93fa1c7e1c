// Writes the signed list of a tree.
#pragma once

#include "cli/files/file_job.h"
#include "cli/files/walker.h"
#include "cli/job/job.h"
#include "formats/file_set/file_set.h"

namespace gpusign {

// Signs with the job's one key. A file that fails is counted, reported and left out.
void sign_list(FileJob& job, const PathSet& named, bool per_file, bool force);

// Whether a list with this many entries may be written. If not, the job withholds its output.
bool admit_list(Job& job, uint64_t entries, bool force);

// The seal's line, with a signature of `statement`.
std::string sign_seal(const KnownKey& known, const Seal& seal, std::string_view statement,
                      Job& job);

// A list is of no use without its seal, which is signed last. So before a stateful key spends
// anything on one, this throws UsageError if the key would run out on the way.
void check_signature_budget(FileJob& job, const PathSet& named, bool detached, bool per_file);

}  // namespace gpusign
