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
        page_(shared.job.new_page()),
        census_(shared.job.summary.census, shared.census_mutex) {}

  void finish() override { census_.hand_in(); }

 protected:
  void describe() { descriptions_.describe(objects_, page_, shared_.store.rules()); }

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
  FirstPass(Verification& shared, BundleFeed& feed) : CertificateWorker(shared), feed_(feed) {}

  bool cut(Turn& /*turn*/) override { return feed_.cut(chunk_); }

  void work(Turn& /*turn*/) override { judge_batch(); }

  void write() override {
    if (!chunk_.continues_file()) shared_.lines_written = 0;
    for (write_batch(); has_more_; write_batch()) {
      census_.count(objects_);
      judge_batch();
    }
    shared_.lines_written += chunk_.line_feeds();
  }

  void finish_write() override { census_.count(objects_); }

  void cancel() override { feed_.cancel(); }

 private:
  void judge_batch() {
    page_.begin();
    has_more_ = chunk_.fill(objects_);
    judge_.parse(objects_);
    judge_.offer(objects_, page_.tally);
    generation_ = judge_.judge(objects_, &chunk_.encoded(), page_.tally,
                               scale(objects_.size(), chunk_.chunks_to_follow()));
    describe();
  }

  void write_batch() {
    // This batch may have overtaken an earlier one that held its issuer.
    if (generation_ != shared_.store.generation() &&
        !std::ranges::all_of(objects_, &InputObject::is_settled)) {
      judge_.judge(objects_, &chunk_.encoded(), page_.tally);
      describe();
    }
    Spill& spool = shared_.spool;
    for (size_t i = 0; i < objects_.size(); ++i) {
      InputObject& object = objects_[i];
      if (object.kind == InputObject::kSilent) continue;
      object.place.number = ++shared_.numbered;
      if (object.place.line) *object.place.line += shared_.lines_written;
      if (object.is_settled) {
        descriptions_.add_verdict(page_, object, i);
        continue;
      }
      if (spool.bytes_left() == 0) write_page();
      spool_lines(object.place);
      spool.write_sized(object.file);
      spool.write_sized(object.id);
      spool.write_sized(as_text(object.encoded));
    }
    if (spool.bytes_left() != 0) spool_lines({});
    write_page();
  }

  void spool_lines(const InputObject::Place& next) {
    shared_.spool.write_sized(page_.writer.lines());
    shared_.spool.write_value(next);
    page_.writer.begin(0);
  }

  // Progress counts what has been read, settled or not.
  void write_page() {
    page_.shown = shared_.numbered;
    page_.reach = chunk_.reach();
    shared_.job.write(page_);
    page_.begin();
  }

  BundleFeed& feed_;
  BundleChunk chunk_;
  bool has_more_ = false;
  uint64_t generation_ = 0;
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
    describe();
    for (size_t i = 0; i < objects_.size(); ++i) {
      page_.writer.add_lines(lines_[i]);
      descriptions_.add_verdict(page_, objects_[i], i);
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
  prepare_to_verify(store.view().graph.engine_algorithms());
  job.engine.start();
}

void Verification::judge(BundleFeed& feed) {
  run_pipeline<FirstPass>(job.engine.workers(), *this, feed);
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
    Descriptions descriptions;
    descriptions.describe({&object, 1}, page, store.rules());
    descriptions.add_verdict(page, object, 0);
  }
}

bool Verification::may_have_unusable_crl() const {
  return std::ranges::any_of(store.view().graph.crls(), [](const RevocationList& list) {
    return !list.complaint.ok() || !list.is_final;
  });
}

}  // namespace gpusign::certs
