#include "cli/records/record_batch.h"

#include <utility>

#include "cli/records/fast_path.h"
#include "formats/shard/note.h"

namespace gpusign {

void RecordBatch::look_ahead() {
  next_is_plain_ = fast_path_ != nullptr && chunk_.peek_plain(plain_);
  next_waits_ = next_is_plain_ || chunk_.next(next_);
}

void RecordBatch::fill() {
  batch_.clear();
  shapes_.clear();
  records_.clear();
  members_.clear();
  ids_.clear();
  member_bytes_ = growth_bytes_ = 0;
  handler_.begin(batch_);
  batch_.text = &chunk_.text();
  for (; next_waits_ && count() < kMaxBatchRecords && bytes() < kMaxBatchBytes; look_ahead()) {
    if (next_is_plain_ && take_plain()) continue;
    if (next_is_plain_) chunk_.next(next_);
    take_record();
  }
  // The text has grown by now. It is not sent unless some record took the fast path, as tokens do.
  const bool has_tokens = !records_.empty() && !records_.front().token.empty();
  batch_.text = has_tokens || records_.size() < shapes_.size() ? &chunk_.text() : nullptr;
}

size_t RecordBatch::count() const { return std::max(shapes_.size(), batch_.items.size()); }

size_t RecordBatch::bytes() const {
  return std::max({member_bytes_, batch_.input.size(), members_.size() * sizeof(Member)}) +
         growth_bytes_;
}

double RecordBatch::fullness() const {
  return std::max(static_cast<double>(count()) / kMaxBatchRecords,
                  static_cast<double>(bytes()) / kMaxBatchBytes);
}

bool RecordBatch::take_plain() {
  if (!fast_path_->add(plain_, batch_)) return false;
  const std::string_view id = plain_.has(Field::kId) ? plain_.member(Field::kId).value : "";
  ids_.append(id);
  shapes_.push_back({plain_.position, 0, 1, static_cast<uint32_t>(id.size()), true});
  chunk_.pass_plain();
  return true;
}

void RecordBatch::take_record() {
  if (is_bare_note(next_.members) && !next_.fault && !handler_.takes_bare_notes()) return;
  const size_t items_before = batch_.items.size();
  PendingRecord& record = records_.emplace_back();
  record.members = next_.members;
  record.token = next_.token;
  record.damaged = next_.fault.has_value();
  if (next_.fault) {
    record.fail(failure_of(*next_.fault));
  } else {
    growth_bytes_ += handler_.prepare(record, batch_);
  }
  for (const Member& member : next_.members) {
    member_bytes_ += member.name.size() + member.value.size();
  }
  members_.insert(members_.end(), next_.members.begin(), next_.members.end());
  shapes_.push_back({next_.position, static_cast<uint32_t>(next_.members.size()),
                     static_cast<uint32_t>(batch_.items.size() - items_before), 0, false});
}

void RecordBatch::render(Page& page, const Input& input, Extent before) {
  page.begin(before.records);
  uint64_t number = before.records;
  PendingRecord* next_record = records_.data();
  const Member* members = members_.data();
  const Item* items = batch_.items.data();
  const char* ids = ids_.data();
  const bool is_filter = handler_.is_filter();
  for (const Shape& shape : shapes_) {
    ++number;
    const Item* const own = std::exchange(items, items + shape.items);
    const std::string_view id(std::exchange(ids, ids + shape.id_bytes), shape.id_bytes);
    if (shape.is_fast && own->status == Status::kOk && !is_filter) {
      page.add_valid(id, number);
      continue;
    }
    const Member id_member = {Field::kId, false, {}, id};
    PendingRecord failed_fast;
    PendingRecord& record = shape.is_fast ? failed_fast : *next_record++;
    record.members = {std::exchange(members, members + shape.members), shape.members};
    if (!id.empty()) record.members = {&id_member, 1};
    record.is_fast = shape.is_fast;
    record.number = number;
    record.items = {own, shape.items};
    if (shape.items != 0) handler_.conclude(record, batch_);
    if (is_filter ? !record.ok() : record.is_error()) {
      record.detail.insert(0, locate(input, before.positions + shape.position) + ": ");
    }
    handler_.render(record, batch_, page);
  }
  page.finish();
}

}  // namespace gpusign
