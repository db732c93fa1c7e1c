#include "cli/records/failed_record.h"

#include <algorithm>

#include "formats/json/string.h"

namespace gpusign {

bool check_size(std::span<const Member> members, PendingRecord& record) {
  if (fits_record_limit(members)) return true;
  const std::string limit = members.size() > kMaxRecordFields
                                ? std::to_string(kMaxRecordFields) + " fields"
                                : std::to_string(kMaxRecordBytes >> 20) + " MiB";
  return record.fail(Reason::kTooLarge,
                     "once written, the record would pass the limit of " + limit);
}

void write_failure(const PendingRecord& record, std::vector<Member>& members, BlockWriter& writer) {
  std::string detail;
  append_json_string(detail, record.detail);
  members.push_back({Field::kError, false, {}, detail});
  members.push_back({Field::kReason, true, {}, name_of(record.reason)});
  if (!fits_record_limit(members)) {
    const auto is_not_id = [](const Member& member) { return member.field != Field::kId; };
    members.erase(std::remove_if(members.begin(), members.end() - 2, is_not_id), members.end() - 2);
    if (!fits_record_limit(members)) members.erase(members.begin());
  }
  writer.add(members);
}

}  // namespace gpusign
