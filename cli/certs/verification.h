// The two passes of verify-certs.
//
// The first reads the input and writes verdicts as they come. But an issuer may follow the
// certificate that needs it, so from the first verdict that a later certificate could change, the
// output goes to a spool. The second pass settles those, once every intermediate is known.
#pragma once

#include "cli/certs/feed.h"
#include "cli/certs/graph.h"
#include "cli/system/spill.h"

namespace gpusign::certs {

class Verification {
 public:
  // The job's first inputs are the files of --ca, --untrusted and --crl, which have these `roles`.
  Verification(Job& of, const Rules& rules, std::vector<TrustStore::Role> roles)
      : job(of), store(rules), roles_(std::move(roles)) {}

  // Runs all the steps below, on all the input.
  void run();

  // Loads those first inputs, and starts the engine. `see` may be empty.
  void load(const TrustStore::Observer& see);

  // The first pass, and then the second.
  void judge(BundleFeed& feed);
  void settle();

  // Between them, for input that gets no verdicts here: gives the store its intermediates.
  void collect_issuers(BundleFeed& feed);

  // A damaged CRL may cover no certificate just because it is damaged. So each is named, and if
  // nothing else has failed, it gets a verdict of its own on `page`; but not if CRLs are required.
  void report_unusable_crls(Page& page);
  [[nodiscard]] bool may_have_unusable_crl() const;

  // The inputs that get verdicts. An only one that is empty is the whole job's to report.
  [[nodiscard]] std::span<Input> inputs() const {
    return std::span(job.inputs).subspan(roles_.size());
  }
  [[nodiscard]] bool excuses_blank() const {
    return job.options.allow_empty || (inputs().size() == 1 && !inputs().front().is_directory);
  }

  Job& job;
  TrustStore store;
  std::mutex census_mutex;  // Guards the census in the job's summary.

  // State that only the worker whose turn it is may touch.
  Spill spool{size_t{16} << 20};
  uint64_t numbered = 0;
  uint64_t lines_written = 0;  // Of the file that the last chunk was from.

 private:
  const std::vector<TrustStore::Role> roles_;
};

}  // namespace gpusign::certs
