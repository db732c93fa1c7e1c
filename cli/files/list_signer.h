// Writes the signed list of a tree.
#pragma once

#include "cli/files/seals.h"

namespace gpusign {

// What a list is to be made of.
struct ListPlan {
  Seal seal;           // Its roots are at first those of an earlier list, if any.
  EntryQueue carried;  // Entries that are signed as they are, with no look at the tree.
  PathSet named;       // The paths to measure, which hold none of those.
};

// Signs with the job's one key. A file that fails is counted, reported and left out.
void sign_list(FileJob& job, ListPlan& plan, bool force);

// Whether a list with this many entries may be written. If not, the job withholds its output.
bool admit_list(Job& job, uint64_t entries, bool force);

// Ends the job's list with the lines of any `earlier` seals, and then with its own.
void write_seal(FileJob& job, const Seal& seal, std::string_view earlier = {});

// The seal's line, with a signature of `statement`.
std::string sign_seal(const KnownKey& known, const Seal& seal, std::string_view statement,
                      Job& job);

// Of a digest that is weaker than the job's key, and of a list that has already expired.
void warn_of_weak_terms(const FileJob& job, const Seal& seal);

// A list is of no use without its seal, which is signed last. So before a stateful key spends
// anything on one, this throws UsageError if the key would run out on the way.
void check_signature_budget(FileJob& job, const ListPlan& plan, bool detached);

}  // namespace gpusign
