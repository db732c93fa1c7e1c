#include "cli/certs/passes.h"

#include <algorithm>

#include "cli/job/pipeline.h"

namespace gpusign::certs {
namespace {

uint64_t scale(size_t count, double factor) {
  return static_cast<uint64_t>(static_cast<double>(count) * factor);
}

class InputWorker : public OrderedWorker {
 public:
  InputWorker(const Verification& shared, Feed& feed, uint64_t& lines_delivered)
      : shared_(shared),
        feed_(feed),
        lines_delivered_(lines_delivered),
        judge_(shared.store, shared.engine, shared.pool) {}

  bool take() override {
    try {
      return feed_.deal(share_);
    } catch (const InputCancelled&) {
      return false;  // The worker that failed has the reason.
    }
  }

  void work() override {
    cancel_on_failure([this] { judge_batch(); });
  }

  void deliver() override {
    cancel_on_failure([this] {
      if (!share_.continues_file()) lines_delivered_ = 0;
      for (deliver_batch(); has_more_; deliver_batch()) judge_batch();
      lines_delivered_ += share_.line_feeds();
    });
  }

 private:
  // Another worker may be waiting on a pipe that never ends.
  template <class Step>
  void cancel_on_failure(const Step& step) {
    try {
      step();
    } catch (...) {
      feed_.cancel();
      throw;
    }
  }

  void judge_batch() {
    tally_ = {};
    has_more_ = share_.fill(entries_);
    judge_.parse(entries_);
    judge_.offer(entries_, tally_);
    generation_ = judge_.judge(entries_, tally_, scale(entries_.size(), share_.shares_to_follow()));
    descriptions_.describe(entries_, shared_.writer.style());
  }

  [[nodiscard]] bool is_settled() const {
    return std::all_of(entries_.begin(), entries_.end(),
                       [](const Entry& entry) { return entry.is_settled; });
  }

  void deliver_batch() {
    VerdictWriter& writer = shared_.writer;
    // This batch may have overtaken an earlier one that held its issuer.
    if (generation_ != shared_.store.generation() && !is_settled()) {
      judge_.judge(entries_, tally_);
      descriptions_.describe(entries_, writer.style());
    }
    lines_.clear();
    block_.clear();
    bool is_spooling = shared_.spool.is_used();
    for (size_t i = 0; i < entries_.size(); ++i) {
      Entry& entry = entries_[i];
      if (entry.kind == Entry::kSilent) continue;
      entry.number = writer.next_number();
      if (share_.origin() != 0) writer.count_lines_from(share_.origin());
      if (entry.line) *entry.line += lines_delivered_;
      if (entry.is_settled) {
        writer.render(entry, descriptions_[i], lines_, tally_);
        continue;
      }
      if (!std::exchange(is_spooling, true)) writer.write(std::exchange(lines_, {}));
      block_.add(lines_, &entry);
      lines_.clear();
    }
    if (is_spooling) {
      block_.add(lines_);
      shared_.spool.write(block_);
    } else {
      writer.write(lines_);
    }
    writer.count(tally_);
    writer.show_progress(share_.reach());
  }

  const Verification& shared_;
  Feed& feed_;
  uint64_t& lines_delivered_;  // Of the file that the last share was from. It goes with the turn.
  Judge judge_;
  Share share_;

  bool has_more_ = false;
  uint64_t generation_ = 0;
  std::vector<Entry> entries_;
  Descriptions descriptions_;
  Tally tally_;
  std::string lines_;
  SpoolBlock block_;
};

class IssuerCollector : public OrderedWorker {
 public:
  IssuerCollector(const Verification& shared, Feed& feed)
      : shared_(shared), feed_(feed), judge_(shared.store, shared.engine, shared.pool) {}

  bool take() override { return feed_.deal(share_); }

  void work() override {
    tally_ = {};
    for (bool more = true; more;) {
      more = share_.fill(entries_);
      // The shard that owns this part may well read it, and then the whole job has its issuers.
      for (const Entry& entry : entries_) {
        if (entry.reason != Reason::kUnreadable || entry.is_foreseen) continue;
        throw UsageError(std::string(entry.file) + ": " + entry.detail);
      }
      judge_.parse(entries_);
      judge_.offer(entries_, tally_);
    }
  }

  void deliver() override { shared_.writer.count(tally_); }

 private:
  const Verification& shared_;
  Feed& feed_;
  Judge judge_;
  Share share_;
  std::vector<Entry> entries_;
  Tally tally_;  // Only of back ends.
};

class SpoolWorker : public OrderedWorker {
 public:
  explicit SpoolWorker(const Verification& shared)
      : shared_(shared), judge_(shared.store, shared.engine, shared.pool) {}

  bool take() override {
    const uint64_t before = shared_.spool.bytes_left();
    if (!shared_.spool.read(block_)) return false;
    const uint64_t left = shared_.spool.bytes_left();
    blocks_to_follow_ = static_cast<double>(left) / static_cast<double>(before - left);
    return true;
  }

  void work() override {
    tally_ = {};
    block_.unpack(finished_, entries_);
    judge_.parse(entries_);
    judge_.judge(entries_, tally_, scale(entries_.size(), blocks_to_follow_));
    descriptions_.describe(entries_, shared_.writer.style());
  }

  void deliver() override {
    lines_.clear();
    for (size_t i = 0; i < entries_.size(); ++i) {
      lines_ += finished_[i];
      shared_.writer.render(entries_[i], descriptions_[i], lines_, tally_);
    }
    lines_ += finished_.back();
    shared_.writer.write(lines_);
    shared_.writer.count(tally_);
    shared_.writer.show_progress(std::nullopt);
  }

 private:
  const Verification& shared_;
  Judge judge_;
  SpoolBlock block_;
  double blocks_to_follow_ = 0;
  std::vector<std::string_view> finished_;
  std::vector<Entry> entries_;
  Descriptions descriptions_;
  Tally tally_;
  std::string lines_;
};

}  // namespace

uint64_t judge_input(const Verification& shared, Feed& feed) {
  uint64_t lines_delivered = 0;
  run_in_order(shared.workers,
               [&] { return std::make_unique<InputWorker>(shared, feed, lines_delivered); });
  return lines_delivered;
}

void collect_issuers(const Verification& shared, Feed& feed) {
  run_in_order(shared.workers, [&] { return std::make_unique<IssuerCollector>(shared, feed); });
}

void judge_spool(const Verification& shared) {
  run_in_order(shared.workers, [&] { return std::make_unique<SpoolWorker>(shared); });
}

}  // namespace gpusign::certs
