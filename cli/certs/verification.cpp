#include "cli/certs/verification.h"

#include "cli/certs/census_taker.h"
#include "cli/certs/descriptions.h"
#include "cli/terminal/diagnostics.h"

namespace gpusign::certs {
namespace {

uint64_t scale(size_t count, double factor) {
  return static_cast<uint64_t>(static_cast<double>(count) * factor);
}

// What the workers of all passes have.
class CertificateWorker : public Worker {
 public:
  explicit CertificateWorker(Verification& shared)
      : shared_(shared),
        judge_(shared.store, shared.job.engine),
        descriptions_(shared.store.rules()),
        page_(shared.job.new_page()),
        census_(shared.job.summary.census, shared.census_mutex) {}

  void finish() override { census_.hand_in(); }

 protected:
  Verification& shared_;
  Judge judge_;
  std::vector<InputObject> objects_;
  Descriptions descriptions_;
  Page page_;
  CensusTaker census_;
};

// Each batch in the spool is a run of finished lines and unsettled objects, in turns. An object is
// its Place, its file's name, its id and its encoding; a Place with no number ends the batch.
class FirstPass : public CertificateWorker {
 public:
  FirstPass(Verification& shared, BundleFeed& feed, uint64_t numbered_before)
      : CertificateWorker(shared), feed_(feed), numbered_before_(numbered_before) {}

  bool cut(Turn& /*turn*/) override { return feed_.cut(chunk_); }

  // A chunk is usually one batch. If it is more, all but the last are written from here.
  void work(Turn& turn) override {
    for (uint64_t taken = 0;;) {
      const bool has_more = chunk_.fill(objects_);
      back_ends_ = {};
      const uint64_t earlier = std::exchange(taken, taken + judge_.parse(objects_));
      if (!has_more) turn.announce({chunk_.file_number(), taken, chunk_.line_feeds()});
      judge_.offer(objects_, back_ends_);
      generation_ = judge_.judge(objects_, &chunk_.encoded(), back_ends_,
                                 scale(objects_.size(), chunk_.chunks_to_follow()));
      start_ = turn.await_start(chunk_.file_number());
      give_places(numbered_before_ + start_.records + earlier);
      render();
      if (!has_more) return;
      turn.await();
      write_batch(false);
      census_.count(objects_);
    }
  }

  void write() override {
    write_batch(shared_.job.defers_writes());
    shared_.lines_written = start_.positions + chunk_.line_feeds();
  }

  void finish_write() override {
    if (const UnfinishedWrite rest = std::exchange(unfinished_, nullptr)) rest();
    census_.count(objects_);
  }

  void cancel() override { feed_.cancel(); }

 private:
  // An unsettled object, and where its line would be on the page.
  struct Gap {
    const InputObject* object;
    size_t at;
  };

  void give_places(uint64_t number) {
    for (InputObject& object : objects_) {
      if (object.kind == InputObject::kSilent) continue;
      object.place.number = ++number;
      if (object.place.line) *object.place.line += start_.positions;
    }
    last_number_ = number;
  }

  void render() {
    page_.begin();
    gaps_.clear();
    for_each_object(objects_, [this](const InputObject& object) {
      if (object.kind == InputObject::kSilent) return;
      if (object.is_settled) {
        descriptions_.add_verdict(page_, object);
      } else {
        gaps_.push_back({&object, page_.writer.lines().size()});
      }
    });
    if (gaps_.empty()) page_.finish();
  }

  void write_batch(bool may_defer) {
    // This batch may have overtaken an earlier one that held its issuer.
    if (!gaps_.empty() && generation_ != shared_.store.generation()) {
      judge_.judge(objects_, &chunk_.encoded(), back_ends_);
      render();
    }
    if (!gaps_.empty() || shared_.spool.bytes_left() != 0) spool_lines();
    page_.tally.add(back_ends_);
    page_.shown = shared_.numbered = last_number_;  // Progress counts the unsettled ones too.
    page_.reach = chunk_.reach();
    unfinished_ = shared_.job.write(page_, may_defer);
  }

  // Only the lines before the job's first gap stay on the page.
  void spool_lines() {
    Spill& spool = shared_.spool;
    const std::string_view lines = page_.writer.lines();
    const size_t kept = spool.bytes_left() == 0 ? gaps_.front().at : 0;
    size_t from = kept;
    for (const auto& [object, at] : gaps_) {
      spool.write_sized(lines.substr(from, at - from));
      spool.write_value(object->place);
      spool.write_sized(object->file);
      spool.write_sized(object->id);
      spool.write_sized(as_text(object->encoded));
      from = at;
    }
    spool.write_sized(lines.substr(from));
    spool.write_value(InputObject::Place());
    page_.cut_lines(kept);
  }

  BundleFeed& feed_;
  const uint64_t numbered_before_;
  BundleChunk chunk_;
  Extent start_;  // Of the chunk.
  Tally back_ends_;
  uint64_t generation_ = 0;
  uint64_t last_number_ = 0;
  std::vector<Gap> gaps_;
  UnfinishedWrite unfinished_;
};

class IssuerCollector : public CertificateWorker {
 public:
  IssuerCollector(Verification& shared, BundleFeed& feed)
      : CertificateWorker(shared), feed_(feed) {}

  bool cut(Turn& /*turn*/) override { return feed_.cut(chunk_); }

  void work(Turn& /*turn*/) override {
    page_.begin();
    for (bool more = true; more;) {
      more = chunk_.fill(objects_);
      // Whoever gives its verdicts may well read this part, and then the whole job has its issuers.
      for (const InputObject& object : objects_) {
        if (object.reason != Reason::kUnreadable || object.is_foreseen) continue;
        throw UsageError(std::string(object.file) + ": " + object.detail);
      }
      judge_.parse(objects_);
      judge_.offer(objects_, page_.tally);
    }
  }

  void write() override { shared_.job.summary.tally.add(page_.tally); }

 private:
  BundleFeed& feed_;
  BundleChunk chunk_;
};

class SecondPass : public CertificateWorker {
 public:
  using CertificateWorker::CertificateWorker;

  bool cut(Turn& /*turn*/) override {
    Spill& spool = shared_.spool;
    const uint64_t before = spool.bytes_left();
    if (before == 0) return false;
    objects_.clear();
    texts_.clear();
    lines_.clear();
    while (true) {
      lines_.emplace_back(spool.read_sized());
      const auto place = spool.read_value<InputObject::Place>();
      if (place.number == 0) break;
      InputObject& object = objects_.emplace_back();
      object.place = place;
      object.file = texts_.emplace_back(spool.read_sized());
      object.id = texts_.emplace_back(spool.read_sized());
      object.encoded = as_bytes(texts_.emplace_back(spool.read_sized()));
    }
    chunks_to_follow_ =
        static_cast<double>(spool.bytes_left()) / static_cast<double>(before - spool.bytes_left());
    return true;
  }

  void work(Turn& /*turn*/) override {
    page_.begin();
    judge_.parse(objects_);
    judge_.judge(objects_, nullptr, page_.tally, scale(objects_.size(), chunks_to_follow_));
    for (InputObject& object : objects_) object.is_settled = true;
    census_.count(objects_);
    for (size_t i = 0; i < objects_.size(); ++i) {
      page_.writer.add_lines(lines_[i]);
      descriptions_.add_verdict(page_, objects_[i]);
    }
    page_.writer.add_lines(lines_.back());
    page_.shown = shared_.numbered;
    page_.finish();
  }

  void write() override { shared_.job.write(page_); }

 private:
  std::vector<std::string> lines_;  // lines_[i] goes before objects_[i], and the last after all.
  std::deque<std::string> texts_;   // What the objects point into.
  double chunks_to_follow_ = 0;
};

}  // namespace

void Verification::run() {
  load({});
  FileWalk walk(job, inputs());
  BundleFeed feed(walk, excuses_blank());
  judge(feed);
  settle();
  if (job.withholds_output()) return;
  Page page = job.new_page();
  report_unusable_crls(page);
  job.write(page);
}

void Verification::load(const TrustStore::Observer& see) {
  for (size_t i = 0; i < roles_.size(); ++i) store.load(job, job.inputs[i], roles_[i], see);
  job.summary.census = empty_census(store.rules(), !store.view().graph.crls().empty());
  prepare_for(store.view().graph.engine_algorithms());
  job.engine.start();
}

void Verification::judge(BundleFeed& feed) {
  const uint64_t first = numbered;  // A copy, since the pass adds to the count.
  run_pipeline<FirstPass>(job.engine.workers(), *this, feed, first);
  if (feed.last) feed.last->line_feeds = lines_written;
}

void Verification::collect_issuers(BundleFeed& feed) {
  run_pipeline<IssuerCollector>(job.engine.workers(), *this, feed);
}

void Verification::settle() {
  SignatureChecker checker(job.engine);
  store.complete(checker, job.summary.tally);
  run_pipeline<SecondPass>(job.engine.workers(), *this);
}

void Verification::report_unusable_crls(Page& page) {
  const bool needs_verdicts =
      job.summary.tally.exit_status() == Exit::kOk && !store.rules().requires_crl;
  const TrustStore::View view = store.view();
  for (const RevocationList& list : view.graph.crls()) {
    const Failure& problem = list.complaint;
    if (problem.ok()) continue;
    InputObject object;
    object.file = list.file;
    object.kind = InputObject::kCrl;
    object.parsed.issuer = list.crl.issuer;
    object.fail(problem.reason, "the CRL " + problem.detail);
    if (!needs_verdicts || !object.is_error()) say(list.file + ": " + object.detail);
    if (!needs_verdicts) continue;
    object.place.number = ++numbered;
    Descriptions(store.rules()).add_verdict(page, object);
  }
}

bool Verification::may_have_unusable_crl() const {
  return std::ranges::any_of(store.view().graph.crls(), [](const RevocationList& list) {
    return !list.complaint.ok() || !list.is_final;
  });
}

}  // namespace gpusign::certs
