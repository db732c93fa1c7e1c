// Entries that a new list takes over, in the place of reading their files.
#pragma once

#include "cli/files/list_signer.h"

namespace gpusign {

// Each reads the job's first input, and completes a plan that has the user's own terms. `digest`
// is the one that the user asked for, if any.

// From what sha256sum or sha512sum wrote. Throws UsageError at the first line that is no sum.
void carry_sums(FileJob& job, bool zero_terminated, std::optional<HashKind> digest, ListPlan& plan);

// From an earlier list: all its entries but for those at or beneath the plan's named paths, and the
// terms that the plan leaves open. False if that list is rejected.
bool carry_list(FileJob& job, std::optional<HashKind> digest, ListPlan& plan);

// For a list with modes: gives an entry to each directory above a named path, unless it has one.
void carry_parents(FileJob& job, ListPlan& plan);

}  // namespace gpusign
