// A record that fails keeps its place in the output, and says why.
#pragma once

#include "cli/records/handler.h"

namespace gpusign {

// Fails the entry if it would be written as `members` and no reader would take those back.
bool check_size(std::span<const Member> members, Entry& entry);

// Writes members that end with `own` small ones about a record's fate. Those always get through:
// if the whole is too large, the record's other members give way, and its `id` last.
void write_outcome(std::vector<Member>& members, size_t own, BlockWriter& writer);

// Writes `members` with the `error` and `reason` of a failed entry after them.
void write_failure(const Entry& entry, std::vector<Member>& members, BlockWriter& writer);

}  // namespace gpusign
