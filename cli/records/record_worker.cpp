#include "cli/records/record_worker.h"

#include "cli/records/record_batch.h"
#include "cli/records/record_feed.h"

namespace gpusign {
namespace {

// Parses a chunk into a batch, lets the engine process that, and renders a page.
class RecordWorker : public Worker {
 public:
  RecordWorker(Job& job, RecordFeed& feed, const HandlerFactory& make_handler)
      : job_(job),
        feed_(feed),
        handler_(make_handler()),
        batch_(chunk_, *handler_, handler_->fast_path()),
        page_(job.new_page()) {}

  bool cut(Turn& turn) override {
    std::optional<ChunkPlace> place = feed_.cut(chunk_, turn);
    if (place) place_ = std::move(*place);
    return place.has_value();
  }

  // A chunk is usually one batch. If it is more, all but the last are written from here.
  void work(Turn& turn) override {
    batch_.begin_chunk();
    has_records_ = batch_.has_more();
    double batches = 0;
    for (uint64_t earlier = 0;; earlier += batch_.size()) {
      batch_.fill();
      batches += batch_.fullness();
      if (!batch_.has_more()) {
        turn.announce({place_.input, earlier + batch_.size(), chunk_.positions()});
        feed_.adapt(chunk_, batches);
      }
      Tally back_ends;
      if (BatchBuilder& builder = batch_.builder(); !builder.items.empty()) {
        const uint64_t to_follow =
            place_.bytes_to_follow * builder.items.size() / std::max<size_t>(chunk_.size(), 1);
        builder.process(job_.engine.get(), back_ends, to_follow, &turn);
      }
      start_ = turn.await_start(place_.input);
      batch_.render(page_, feed_.inputs[place_.input],
                    {place_.input, start_.records + earlier, start_.positions});
      page_.tally.add(back_ends);
      page_.reach = batch_.has_more() ? place_.start : place_.reach;
      if (!batch_.has_more()) return;
      turn.await();
      job_.write(page_);
    }
  }

  void write() override {
    Input& input = feed_.inputs[place_.input];
    input.has_records |= has_records_;
    input.line_feeds = start_.positions + chunk_.positions();
    unfinished_ = job_.write(page_, job_.defers_writes());
  }

  void finish_write() override {
    if (const UnfinishedWrite rest = std::exchange(unfinished_, nullptr)) rest();
    place_ = {};
  }

  void cancel() override { feed_.cancel(); }

 private:
  Job& job_;
  RecordFeed& feed_;
  const std::unique_ptr<Handler> handler_;
  Chunk chunk_;
  ChunkPlace place_;
  Extent start_;  // Of the chunk.
  bool has_records_ = false;
  RecordBatch batch_;
  Page page_;
  UnfinishedWrite unfinished_;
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
