#include "cli/records/record_worker.h"

#include "cli/records/fast_path.h"
#include "cli/records/record_feed.h"
#include "formats/shard/note.h"

namespace gpusign {
namespace {

// Filling a file from several threads takes more CPU time, which fewer workers cannot spare.
constexpr unsigned kManyWorkers = 8;

// Parses a chunk into a batch, lets the engine process that, and renders a page.
class RecordWorker : public Worker {
 public:
  RecordWorker(Job& job, RecordFeed& feed, const HandlerFactory& make_handler)
      : job_(job),
        feed_(feed),
        handler_(make_handler()),
        fast_path_(handler_->fast_path()),
        page_(job.new_page()) {}

  bool cut(Turn& turn) override {
    std::optional<ChunkPlace> place = feed_.cut(chunk_, turn);
    if (place) place_ = std::move(*place);
    return place.has_value();
  }

  // A chunk is usually one batch. If it is more, all but the last are written from here.
  void work(Turn& turn) override {
    look_ahead();
    has_records_ = next_waits_;
    double batches = 0;
    for (uint64_t earlier = 0;; earlier += shapes_.size()) {
      fill();
      batches += fullness();
      if (!next_waits_) {
        turn.announce({place_.input, earlier + shapes_.size(), chunk_.positions()});
        feed_.adapt(chunk_, batches);
      }
      Tally back_ends;
      if (!batch_.items.empty()) {
        const uint64_t to_follow =
            place_.bytes_to_follow * batch_.items.size() / std::max<size_t>(chunk_.size(), 1);
        batch_.process(job_.engine.get(), back_ends, to_follow, &turn);
      }
      start_ = turn.await_start(place_.input);
      render(start_.records + earlier);
      page_.tally.add(back_ends);
      page_.reach = next_waits_ ? place_.start : place_.reach;
      if (!next_waits_) return;
      turn.await();
      job_.write(page_);
    }
  }

  void write() override {
    Input& input = feed_.inputs[place_.input];
    input.has_records |= has_records_;
    input.line_feeds = start_.positions + chunk_.positions();
    unfinished_ = job_.write(page_, job_.engine.workers() >= kManyWorkers);
  }

  void finish_write() override {
    if (const UnfinishedWrite rest = std::exchange(unfinished_, nullptr)) rest();
    place_ = {};
  }

  void cancel() override { feed_.cancel(); }

 private:
  // The vectors behind a record's spans move as they grow, so render() makes the spans from these.
  struct Shape {
    uint64_t position;
    uint32_t id_bytes;  // On the fast path, of its `id` in ids_.
    uint32_t members;
    uint32_t items;
    bool is_fast;  // It then has one item, and no members or PendingRecord.
  };

  void look_ahead() {
    next_is_plain_ = fast_path_ != nullptr && chunk_.peek_plain(plain_);
    next_waits_ = next_is_plain_ || chunk_.next(next_);
  }

  // Parses the chunk's next records into a fresh batch.
  void fill() {
    batch_.clear();
    records_.clear();
    shapes_.clear();
    members_.clear();
    ids_.clear();
    member_bytes_ = growth_bytes_ = 0;
    handler_->begin(batch_);
    for (; next_waits_ && count() < kMaxBatchRecords && bytes() < kMaxBatchBytes; look_ahead()) {
      if (next_is_plain_ && take_plain()) continue;
      if (next_is_plain_) chunk_.next(next_);
      take_record();
    }
    // Now with all that has been read, unless no record took the fast path.
    batch_.text = records_.size() < shapes_.size() ? &chunk_.text() : nullptr;
  }

  [[nodiscard]] size_t count() const { return std::max(shapes_.size(), batch_.items.size()); }
  [[nodiscard]] size_t bytes() const {
    return std::max({member_bytes_, batch_.input.size(), members_.size() * sizeof(Member)}) +
           growth_bytes_;
  }

  // 1 for a batch at its limit.
  [[nodiscard]] double fullness() const {
    return std::max(static_cast<double>(count()) / kMaxBatchRecords,
                    static_cast<double>(bytes()) / kMaxBatchBytes);
  }

  bool take_plain() {
    if (batch_.text == nullptr) batch_.text = &chunk_.text();
    if (!fast_path_->add(plain_, batch_)) return false;
    const bool has_id = (plain_.fields() & set_of(Field::kId)) != 0;
    const std::string_view id = has_id ? plain_.member(Field::kId).value : "";
    ids_.append(id);
    shapes_.push_back({plain_.position, static_cast<uint32_t>(id.size()), 0, 1, true});
    chunk_.pass_plain();
    return true;
  }

  void take_record() {
    if (is_bare_note(next_.members) && !next_.fault && !handler_->takes_bare_notes()) return;
    const size_t items_before = batch_.items.size();
    PendingRecord& record = records_.emplace_back();
    record.members = next_.members;
    record.damaged = next_.fault.has_value();
    if (next_.fault) {
      record.fail(failure_of(*next_.fault));
    } else {
      growth_bytes_ += handler_->prepare(record, batch_);
    }
    for (const Member& member : next_.members) {
      member_bytes_ += member.name.size() + member.value.size();
    }
    members_.insert(members_.end(), next_.members.begin(), next_.members.end());
    shapes_.push_back({next_.position, 0, static_cast<uint32_t>(next_.members.size()),
                       static_cast<uint32_t>(batch_.items.size() - items_before), false});
  }

  void render(uint64_t number) {
    page_.begin(number);
    PendingRecord* record = records_.data();
    const Member* members = members_.data();
    const Item* items = batch_.items.data();
    const char* ids = ids_.data();
    for (const Shape& shape : shapes_) {
      ++number;
      const std::string_view id(std::exchange(ids, ids + shape.id_bytes), shape.id_bytes);
      const std::span own_items(std::exchange(items, items + shape.items), shape.items);
      if (!shape.is_fast) {
        record->members = {std::exchange(members, members + shape.members), shape.members};
        render_record(*record++, shape, number, own_items);
      } else if (own_items.front().status == Status::kOk) {
        page_.add_valid(id, number);
      } else {
        const Member member = {Field::kId, false, {}, id};
        PendingRecord failed;
        failed.members = {&member, id.empty() ? 0U : 1U};
        render_record(failed, shape, number, own_items);
      }
    }
    page_.finish();
  }

  void render_record(PendingRecord& record, const Shape& shape, uint64_t number,
                     std::span<const Item> items) {
    record.number = number;
    record.items = items;
    if (!items.empty()) handler_->conclude(record, batch_);
    if (record.is_error()) {
      record.detail.insert(
          0, locate(feed_.inputs[place_.input], start_.positions + shape.position) + ": ");
    }
    handler_->render(record, batch_, page_);
  }

  Job& job_;
  RecordFeed& feed_;
  const std::unique_ptr<Handler> handler_;
  FastPath* const fast_path_;
  Chunk chunk_;
  ChunkPlace place_;
  Extent start_;  // Of the chunk.
  BatchBuilder batch_;
  Page page_;
  UnfinishedWrite unfinished_;

  // The record that has been looked at, and is in no batch yet: one of these two.
  Record next_;
  PlainRecord plain_;
  bool next_waits_ = false;
  bool next_is_plain_ = false;
  bool has_records_ = false;
  std::vector<PendingRecord> records_;
  std::vector<Shape> shapes_;
  std::vector<Member> members_;
  Buffer ids_;  // Copied, since the text has left the cache by the time of render().
  size_t member_bytes_ = 0;
  size_t growth_bytes_ = 0;
};

// Of the parts of one input, the first answers for all.
bool is_empty(Input input) {
  if (input.has_records || !input.part.is_first()) return false;
  if (input.part.is_whole()) return true;
  input.part = {};
  Chunk chunk;
  return !first_record(OpenInput(input).reader(), chunk, input.name);
}

}  // namespace

void run_records(Job& job, std::span<Input> inputs, const HandlerFactory& make_handler) {
  RecordFeed feed(inputs);
  run_pipeline<RecordWorker>(job.engine.workers(), job, feed, make_handler);
  job.summary.progress.clear();
  if (job.inputs.size() == 1 || job.options.allow_empty) return;
  const auto empty = std::ranges::find_if(inputs, is_empty);
  if (empty != inputs.end()) job.withhold_as_empty(empty->name);
}

}  // namespace gpusign
