#include "cli/shards/renumberer.h"

#include <charconv>

namespace gpusign {
namespace {

// The digits are gpusign's own, as the shard's checksum has shown.
std::string increased(std::string_view digits, uint64_t by) {
  uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number);
  return std::to_string(number + by);
}

}  // namespace

void Renumberer::begin(const ShardFile& shard) {
  if (shard_ != nullptr) {
    const ShardNote& last = shard_->note;
    records_before_ += shard_->tally.records();
    if (!last.continues) lines_before_ = 0;
    lines_before_ = lines_before_ && last.line_feeds
                        ? std::optional(*lines_before_ + *last.line_feeds)
                        : std::nullopt;
  }
  shard_ = &shard;
  clause_ = shard.note.origin != 0 && lines_before_ ? origin_clause(shard.note.origin) + ": " : "";
}

void Renumberer::apply(std::span<Member> members) {
  for (Member& member : members) {
    if (verdicts_ && member.name == R"("n")") {
      shift_number(member);
    } else if (verdicts_ ? member.name == R"("detail")" : member.field == Field::kError) {
      shift_line(member);
    }
  }
}

void Renumberer::shift_number(Member& member) {
  number_ = increased(member.value, records_before_);
  member.value = number_;
}

// "in.jsonl:3 after byte 4096: why" becomes "in.jsonl:103: why".
void Renumberer::shift_line(Member& member) {
  const std::string_view text = member.value;
  const size_t end = clause_.empty() ? std::string_view::npos : text.find(clause_);
  if (end == std::string_view::npos) return;
  const size_t begin = text.substr(0, end).find_last_not_of("0123456789") + 1;
  if (begin == 0 || begin == end || text[begin - 1] != ':') return;
  detail_ = text.substr(0, begin);
  detail_ += increased(text.substr(begin, end - begin), lines_before_.value_or(0));
  detail_.append(": ").append(text.substr(end + clause_.size()));
  member.value = detail_;
}

}  // namespace gpusign
