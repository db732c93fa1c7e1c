// The two passes of verify-certs, each spread over the workers.
//
// The first reads the input and writes verdicts as they come. But an issuer may follow the
// certificate that needs it, so from the first verdict that a later certificate could change, the
// output goes to the spool. The second pass settles those, once every intermediate is known.
#pragma once

#include "cli/certs/feed.h"
#include "cli/certs/spool.h"
#include "cli/certs/verdict_writer.h"

namespace gpusign::certs {

// What the workers share.
struct Verification {
  Engine& engine;
  WorkerPool& pool;
  unsigned workers;
  TrustStore& store;
  VerdictWriter& writer;
  Spool& spool;
};

// Returns the line feeds in what it read of the last file.
uint64_t judge_input(const Verification& shared, Feed& feed);
// For other shards' parts: gives the store their intermediates, and judges nothing.
void collect_issuers(const Verification& shared, Feed& feed);
void judge_spool(const Verification& shared);

}  // namespace gpusign::certs
