#include "cli/records/workspace.h"

#include <algorithm>

#include "formats/shard/note.h"

namespace gpusign {
namespace {

constexpr size_t kEntriesAhead = 8;

Reason reason_for(Fault::Kind kind) {
  if (kind == Fault::kTooLarge) return Reason::kTooLarge;
  return kind == Fault::kUnreadable ? Reason::kUnreadable : Reason::kMalformed;
}

}  // namespace

bool Workspace::fill() {
  batch_.clear();
  entries_.clear();
  shapes_.clear();
  members_.clear();
  member_bytes_ = 0;
  growth_bytes_ = 0;
  handler_->begin(batch_);

  if (!record_waits_) record_waits_ = chunk_.next(record_);
  has_read_any_ = record_waits_;
  while (record_waits_ && fullness() < 1) {
    take_record();
    record_waits_ = chunk_.next(record_);
  }
  return record_waits_;
}

double Workspace::fullness() const {
  const size_t count = std::max(entries_.size(), batch_.items.size());
  const size_t bytes =
      std::max({member_bytes_, batch_.input.size(), members_.size() * sizeof(Member)}) +
      growth_bytes_;
  return std::max(static_cast<double>(count) / kMaxBatchRecords,
                  static_cast<double>(bytes) / kMaxBatchBytes);
}

void Workspace::take_record() {
  if (is_bare_note(record_.members) && !record_.fault && !handler_->takes_bare_notes()) return;
  const size_t items_before = batch_.items.size();
  Entry& entry = entries_.emplace_back();
  entry.members = record_.members;
  if (record_.fault) {
    entry.damaged = true;
    entry.fail(reason_for(record_.fault->kind), record_.fault->detail);
  } else {
    growth_bytes_ += handler_->prepare(entry, batch_);
  }
  for (const Member& member : record_.members) {
    member_bytes_ += member.name.size() + member.value.size();
    members_.push_back(member);
  }
  shapes_.push_back({record_.position, record_.members.size(), batch_.items.size() - items_before});
}

Block Workspace::render(const Input& input, Extent start, Tally& tally) {
  errors_.clear();
  writer_.begin(start.records);
  const Member* members = members_.data();
  const Item* items = batch_.items.data();
  const Member* ahead = members;
  for (size_t i = 0, next = 0; i < entries_.size(); ++i) {
    // The chunk has left the cache by now, and a verdict repeats the id, which usually comes first.
    for (; next < std::min(i + kEntriesAhead, shapes_.size()); ahead += shapes_[next++].members) {
      if (shapes_[next].members != 0) __builtin_prefetch(ahead->value.data());
    }
    Entry& entry = entries_[i];
    const Shape& shape = shapes_[i];
    entry.number = start.records + i + 1;
    entry.members = {members, shape.members};
    entry.items = {items, shape.items};
    members += shape.members;
    items += shape.items;

    if (!entry.items.empty()) handler_->conclude(entry, batch_);
    if (verdict_of(entry.reason) == Verdict::kError) {
      entry.detail.insert(0, locate(input, start.positions + shape.position) + ": ");
      if (errors_.size() < kMaxErrorsShown) errors_.push_back(&entry);
    }
    tally.add(entry.reason);
    handler_->render(entry, batch_, writer_);
  }
  return writer_.finish();
}

}  // namespace gpusign
