// A record that fails keeps its place in the output, and says why.
#pragma once

#include "cli/records/handler.h"
#include "formats/json/record.h"
#include "formats/records/writer.h"

namespace gpusign {

// Fails the record if it would be written as `members` and no reader would take those back.
bool check_size(std::span<const Member> members, PendingRecord& record);

// Writes `members` with the `error` and `reason` of a failed record after them. Those two always
// get through: if the whole is too large, the other members give way, and the `id` last.
void write_failure(const PendingRecord& record, std::vector<Member>& members, BlockWriter& writer);

}  // namespace gpusign
