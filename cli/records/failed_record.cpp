#include "cli/records/failed_record.h"

#include <algorithm>

#include "formats/json/string.h"

namespace gpusign {

bool check_size(std::span<const Member> members, Entry& entry) {
  if (fits_record_limit(members)) return true;
  const std::string limit = members.size() > kMaxRecordFields
                                ? std::to_string(kMaxRecordFields) + " fields"
                                : std::to_string(kMaxRecordBytes >> 20) + " MiB";
  return entry.fail(Reason::kTooLarge, "once written, the record would pass the limit of " + limit);
}

void write_outcome(std::vector<Member>& members, size_t own, BlockWriter& writer) {
  if (!fits_record_limit(members)) {
    const auto end = members.end() - static_cast<ptrdiff_t>(own);
    const auto is_not_id = [](const Member& member) { return member.field != Field::kId; };
    members.erase(std::remove_if(members.begin(), end, is_not_id), end);
    if (!fits_record_limit(members)) members.erase(members.begin());
  }
  writer.add(members);
}

void write_failure(const Entry& entry, std::vector<Member>& members, BlockWriter& writer) {
  std::string detail;
  append_json_string(detail, entry.detail);
  members.push_back({Field::kError, false, {}, detail});
  members.push_back({Field::kReason, true, {}, name_of(entry.reason)});
  write_outcome(members, 2, writer);
}

}  // namespace gpusign
