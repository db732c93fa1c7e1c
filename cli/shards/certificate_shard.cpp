// A shard of certificates: its stretch of the bytes of all files, directories walked.
#include "cli/shards/division.h"
#include "cli/shards/job_digest.h"
#include "cli/shards/shard_writer.h"
#include "cli/shards/shards.h"

namespace gpusign {
namespace {

// Gives only the files that have a part in a division.
class DividedWalk : public certs::FileWalk {
 public:
  // The borders hold only if every walk meets the same sizes as the `first`, so at its end this one
  // throws UsageError if it has not.
  DividedWalk(const certs::Verification& of, Division division, const DividedWalk* first = nullptr)
      : FileWalk(of.job, of.inputs()), division_(division), first_(first) {}

  std::optional<Input> next() override {
    while (std::optional<Input> file = FileWalk::next()) {
      // A file that cannot be read gets one verdict, so it must not be divided.
      if (!file->fault && !file->held && !may_access(file->path, R_OK)) {
        file->fault = {Fault::kUnreadable, "cannot read it: " + describe_errno(errno)};
        file->size = 0;
      }
      if (file->fault && fault_.empty()) fault_ = "; " + file->name + ": " + file->fault->detail;
      sizes_ = chain_line(sizes_, std::to_string(file->size));
      if (!division_.narrow(*file)) continue;
      weight_given += file->part.end - file->part.begin;
      return file;
    }
    if (first_ == nullptr || sizes_ == first_->sizes_) return std::nullopt;
    throw UsageError("the input changed while it was divided" +
                     (fault_.empty() ? first_->fault_ : fault_));
  }

  [[nodiscard]] uint64_t bytes_left() const override { return division_.weight() - weight_given; }

  uint64_t weight_given = 0;

 private:
  Division division_;
  const DividedWalk* first_;
  uint64_t sizes_ = 0;  // A checksum.
  std::string fault_;   // The first.
};

}  // namespace

void run_certificate_shard(ShardWriter& shard, certs::Verification& verification) {
  ShardNote& note = shard.note;
  JobDigest trusted;
  verification.load([&](certs::TrustStore::Role role, Bytes encoded) {
    trusted.add(static_cast<uint64_t>(role));
    trusted.add(as_text(encoded));
  });
  note.keys = trusted.hex();

  note.piped = hold_streams(verification.inputs());
  DividedWalk first(verification, Division::whole());
  while (first.next()) {
  }
  InputSampler sampler(first.weight_given);
  for (DividedWalk walk(verification, Division::whole(), &first); const auto file = walk.next();) {
    sampler.add(file->size, [&] { return certs::open_bundle(*file); });
  }
  note.input = sampler.hex();

  const Division own(note, first.weight_given);
  DividedWalk walk(verification, own, &first);
  certs::BundleFeed feed(walk, verification.excuses_blank());
  verification.judge(feed);
  note.continues = true;  // Unless an input begins here.
  if (feed.last) shard.note_reading(feed.origin, *feed.last);

  // The other shards' parts are read only if something there could change a verdict.
  const bool reports_crls = note.index == note.count;
  if (verification.spool.bytes_left() != 0 ||
      (reports_crls && verification.may_have_unusable_crl())) {
    for (const Division& others : {own.earlier(), own.later()}) {
      DividedWalk rest(verification, others, &first);
      certs::BundleFeed issuers(rest, verification.excuses_blank());
      verification.collect_issuers(issuers);
    }
  }
  verification.settle();
  if (!reports_crls) return;

  // Only merge can tell whether anything else has failed, and so whether these verdicts count.
  Page page = shard.job.new_page();
  verification.report_unusable_crls(page);
  note.last_resort = counts_of(page.tally);
  shard.job.summary.exit_with_at_least(std::exchange(page.tally, {}).exit_status());
  shard.job.write(page);
}

}  // namespace gpusign
