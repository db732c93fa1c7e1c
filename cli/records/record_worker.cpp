#include "cli/records/record_worker.h"

#include "cli/records/record_feed.h"
#include "formats/io/decoded_source.h"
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
        keeps_members_(handler_->needs_members_later()),
        page_(job.new_page()) {
    if (!keeps_members_) chunk_.read_in_windows(kWindowBytes);
  }

  bool cut(Turn& turn) override {
    std::optional<ChunkPlace> place = feed_.cut(chunk_, turn);
    if (place) place_ = std::move(*place);
    return place.has_value();
  }

  // A chunk is usually one batch. If it is more, all but the last are written from here.
  void work(Turn& turn) override {
    has_records_ = next_waits_ = chunk_.next(next_);
    double batches = 0;
    for (uint64_t earlier = 0;; earlier += records_.size()) {
      fill();
      batches += fullness();
      if (!next_waits_) {
        turn.announce({place_.input, earlier + records_.size(), chunk_.positions()});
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
    size_t members;
    size_t items;
  };

  // Parses the chunk's next records into a fresh batch.
  void fill() {
    batch_.clear();
    records_.clear();
    shapes_.clear();
    members_.clear();
    member_bytes_ = growth_bytes_ = 0;
    handler_->begin(batch_);
    for (; next_waits_ && fullness() < 1; next_waits_ = chunk_.next(next_)) take_record();
  }

  // 1 for a batch at its limit.
  [[nodiscard]] double fullness() const {
    const size_t count = std::max(records_.size(), batch_.items.size());
    const size_t bytes =
        std::max({member_bytes_, batch_.input.size(), members_.size() * sizeof(Member)}) +
        growth_bytes_;
    return std::max(static_cast<double>(count) / kMaxBatchRecords,
                    static_cast<double>(bytes) / kMaxBatchBytes);
  }

  void take_record() {
    if (is_bare_note(next_.members) && !next_.fault && !handler_->takes_bare_notes()) return;
    const size_t items_before = batch_.items.size();
    PendingRecord& record = records_.emplace_back();
    record.members = next_.members;
    record.damaged = next_.fault.has_value();
    handler_->see(record);
    if (next_.fault) {
      record.fail(failure_of(*next_.fault));
    } else {
      growth_bytes_ += handler_->prepare(record, batch_);
    }
    for (const Member& member : next_.members) {
      member_bytes_ += member.name.size() + member.value.size();
    }
    const size_t kept = keeps_members_ ? next_.members.size() : 0;
    members_.insert(members_.end(), next_.members.data(), next_.members.data() + kept);
    shapes_.push_back({next_.position, kept, batch_.items.size() - items_before});
  }

  void render(uint64_t records_before) {
    page_.begin(records_before);
    const Member* members = members_.data();
    const Item* items = batch_.items.data();
    for (size_t i = 0; i < records_.size(); ++i) {
      PendingRecord& record = records_[i];
      const Shape& shape = shapes_[i];
      record.number = records_before + i + 1;
      record.members = {std::exchange(members, members + shape.members), shape.members};
      record.items = {std::exchange(items, items + shape.items), shape.items};
      if (!record.items.empty()) handler_->conclude(record, batch_);
      if (record.is_error()) {
        record.detail.insert(
            0, locate(feed_.inputs[place_.input], start_.positions + shape.position) + ": ");
      }
      handler_->render(record, batch_, page_);
    }
    page_.finish();
  }

  Job& job_;
  RecordFeed& feed_;
  const std::unique_ptr<Handler> handler_;
  const bool keeps_members_;
  Chunk chunk_;
  ChunkPlace place_;
  Extent start_;  // Of the chunk.
  BatchBuilder batch_;
  Page page_;
  UnfinishedWrite unfinished_;

  Record next_;
  bool next_waits_ = false;  // It has been parsed, and is in no batch yet.
  bool has_records_ = false;
  std::vector<PendingRecord> records_;
  std::vector<Shape> shapes_;
  std::vector<Member> members_;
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
