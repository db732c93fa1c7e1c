#include "cli/records/record_worker.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "cli/job/sequencer.h"
#include "cli/keys/withdrawn.h"
#include "cli/records/workspace.h"
#include "gpu/base/extra_thread.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

// Nothing is known about the records at first, so chunks start small.
constexpr size_t kFirstChunkBytes = size_t{32} << 10;
constexpr size_t kMinChunkBytes = size_t{1} << 10;
constexpr size_t kMaxChunkBytes = kMaxBatchBytes / 2;
// Only a huge record makes a chunk this large. Every worker holding one would take gigabytes.
constexpr size_t kHugeChunkBytes = kMaxBatchBytes * 3 / 2;

// What a worker knows about the chunk that it has cut.
struct Ticket {
  uint64_t chunk = 0;
  size_t input = 0;
  std::shared_ptr<OpenInput> keeps_open;
  uint64_t bytes_to_follow = 0;  // A guess, unless every input is a plain file.
  // How much of all input comes before it, and how much with it. Unknown if there is a stream.
  std::optional<std::pair<double, double>> reach;
};

class Pipeline {
 public:
  Pipeline(std::span<Input> inputs, const PipelineOptions& options, Destination& destination)
      : inputs_(inputs), options_(options), destination_(destination), order_(options.workers) {
    for (const Input& input : inputs) {
      unopened_bytes_ += input.size;
      has_stream_ |= !input.identity && !input.held;
    }
    total_bytes_ = unopened_bytes_;
  }

  Tally run() {
    work();
    {
      // A worker that was in the middle of a cut may still be starting another.
      const std::scoped_lock lock(cut_mutex_);
      stopping_ = true;
    }
    for (std::thread& thread : threads_) thread.join();
    if (failure_) std::rethrow_exception(failure_);
    return tally_;
  }

 private:
  void work() noexcept {
    const StackWipingScope wiping;
    try {
      std::optional<Workspace> workspace;
      while (take_chunk(workspace)) {
      }
    } catch (...) {
      stop(std::current_exception());
    }
  }

  bool take_chunk(std::optional<Workspace>& workspace) {
    std::unique_lock lock(cut_mutex_);
    if (!workspace) workspace.emplace(options_.make_handler(), options_.format);
    const std::optional<Ticket> ticket = cut(workspace->chunk());
    if (!ticket) return false;

    const bool huge = workspace->chunk().size() > kHugeChunkBytes;
    if (!huge) {
      if (ticket->bytes_to_follow > 0 && threads_.size() + 1 < options_.workers) {
        try_add_thread(threads_, [this] { work(); });
      }
      lock.unlock();
    }
    handle(*ticket, *workspace);
    if (huge) workspace.reset();
    return true;
  }

  std::optional<Ticket> cut(Chunk& chunk) {
    while (!stopping_ && input_ < inputs_.size()) {
      if (!open_) {
        open_input();
      } else if (open_->reader().cut(chunk, chunk_bytes_)) {
        return issue_ticket(chunk);
      } else {
        inputs_[input_].cut_short = open_->reader().cut_short();
        set_open(nullptr);
        ++input_;
      }
    }
    return std::nullopt;
  }

  void open_input() {
    Input& input = inputs_[input_];
    // Nothing can interrupt the wait for a pipe's first bytes, so no work may be left to fail.
    if (!input.identity) order_.await_turn(chunks_);
    set_open(std::make_shared<OpenInput>(input));
    unopened_bytes_ -= input.size;
  }

  void set_open(std::shared_ptr<OpenInput> input) {
    const std::scoped_lock lock(stop_mutex_);
    open_ = std::move(input);
  }

  Ticket issue_ticket(const Chunk& chunk) {
    const std::optional<uint64_t> left = open_->reader().bytes_left();
    // A stream of unknown length is taken to be half done.
    const uint64_t to_follow = left.value_or(bytes_cut_) + unopened_bytes_;
    bytes_cut_ += chunk.size();
    return {chunks_++, input_, open_, to_follow, advance()};
  }

  std::optional<std::pair<double, double>> advance() {
    const std::optional<double> read = open_->reader().fraction_read();
    if (has_stream_ || !read || total_bytes_ == 0) return std::nullopt;
    const double left = static_cast<double>(unopened_bytes_) +
                        (1 - *read) * static_cast<double>(inputs_[input_].size);
    const double before =
        std::exchange(fraction_cut_, 1 - left / static_cast<double>(total_bytes_));
    return std::pair(before, fraction_cut_);
  }

  void handle(const Ticket& ticket, Workspace& workspace) {
    uint64_t records = 0;
    double batches = 0;
    for (bool more = true; more;) {
      const uint64_t earlier_in_chunk = records;
      more = workspace.fill();
      records += workspace.records();
      batches += workspace.fullness();
      if (!more) {
        order_.publish(ticket.chunk, {ticket.input, records, workspace.chunk().positions()});
        adapt_chunk_bytes(workspace.chunk().size(), batches);
      }

      if (workspace.handler().spends()) {
        order_.await_turn(ticket.chunk);
        workspace.handler().spend(workspace.batch());
      }
      Tally tally = process(ticket, workspace);
      Extent start = order_.await_start(ticket.chunk, ticket.input);
      start.records += earlier_in_chunk;
      const Block block = workspace.render(inputs_[ticket.input], start, tally);

      order_.await_turn(ticket.chunk);
      if (ticket.reach) destination_.reach(more ? ticket.reach->first : ticket.reach->second);
      const UnfinishedWrite rest = write(block, tally, workspace.errors());
      if (!more) {
        inputs_[ticket.input].has_records |= workspace.has_read_any();
        inputs_[ticket.input].line_feeds = start.positions + workspace.chunk().positions();
        order_.pass_turn();
      }
      if (rest) rest();
    }
  }

  void adapt_chunk_bytes(size_t bytes, double batches) {
    const double ideal = static_cast<double>(bytes) / 2 / std::max(batches, 1e-6);
    const size_t ceiling = std::min(4 * chunk_bytes_, kMaxChunkBytes);
    chunk_bytes_ = std::clamp(static_cast<size_t>(ideal), kMinChunkBytes, ceiling);
  }

  Tally process(const Ticket& ticket, Workspace& workspace) const {
    Tally tally;
    Batch& batch = workspace.batch();
    if (batch.items.empty()) return tally;
    batch.items_to_follow =
        ticket.bytes_to_follow * batch.items.size() / std::max<size_t>(workspace.chunk().size(), 1);
    warn_if_withdrawn(batch);
    const Backend backend = options_.engine->process(batch);
    tally.used_cpu = backend == Backend::kCpu;
    tally.used_gpu = backend == Backend::kGpu;
    return tally;
  }

  UnfinishedWrite write(const Block& block, const Tally& tally,
                        std::span<const Entry* const> errors) {
    uint64_t shown = tally_.count(Verdict::kError);
    for (const Entry* entry : errors) {
      if (shown++ < kMaxErrorsShown) destination_.show_error(entry->detail);
    }
    tally_.add(tally);
    return destination_.write(block, tally);
  }

  void stop(std::exception_ptr failure) {
    const std::scoped_lock lock(stop_mutex_);
    if (failure_) return;
    failure_ = std::move(failure);
    stopping_ = true;
    order_.stop();
    if (open_) open_->reader().cancel();
  }

  std::span<Input> inputs_;
  const PipelineOptions& options_;
  Destination& destination_;
  uint64_t total_bytes_ = 0;
  bool has_stream_ = false;
  Sequencer order_;
  std::atomic<size_t> chunk_bytes_{kFirstChunkBytes};
  std::atomic<bool> stopping_{false};  // No more chunks are cut.

  std::mutex cut_mutex_;  // Guards this group.
  size_t input_ = 0;
  uint64_t chunks_ = 0;
  uint64_t bytes_cut_ = 0;
  uint64_t unopened_bytes_ = 0;
  double fraction_cut_ = 0;
  std::vector<std::thread> threads_;

  std::mutex stop_mutex_;  // Guards this group. Unlike the other, it is never held while waiting.
  std::shared_ptr<OpenInput> open_;  // Changed under both locks.
  std::exception_ptr failure_;

  Tally tally_;  // Belongs to the worker whose turn it is.
};

}  // namespace

Tally run_pipeline(std::span<Input> inputs, const PipelineOptions& options,
                   Destination& destination) {
  return Pipeline(inputs, options, destination).run();
}

}  // namespace gpusign
