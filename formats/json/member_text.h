// Spells members as compact JSON, for JSONL and for the text columns of an archive.
#pragma once

#include "formats/io/buffer.h"
#include "formats/json/record.h"

namespace gpusign {

// Appends `"name":value` for each, with commas between. The result has no line feed.
void append_members(Buffer& out, std::span<const Member> members);

// Appends the JSON text of a member's value.
void append_value(Buffer& out, const Member& member);

}  // namespace gpusign
