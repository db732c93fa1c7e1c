// Counts certificates for the report: by issuer, by algorithm, by month of expiry and by path.
#pragma once

#include <mutex>
#include <unordered_map>

#include "cli/certs/algorithm_names.h"
#include "cli/certs/judge.h"
#include "cli/job/census.h"

namespace gpusign::certs {

// Makes the tables that a job will fill, so that they are there even if it counts nothing.
Census empty_census(const Rules& rules, bool checks_crls);

// Belongs to one worker. It counts by encodings, and puts those into words only now and then.
class CensusTaker {
 public:
  // It fills the tables that `total` has, under `mutex`.
  CensusTaker(Census& total, std::mutex& mutex);

  // Counts those that are settled.
  void count(std::span<const InputObject> objects);
  // Adds what it has counted to the total.
  void hand_in();

 private:
  using Counts = std::map<std::string, uint64_t, std::less<>>;

  void count(const InputObject& object);

  Census& total_;
  std::mutex& mutex_;
  bool counts_all_;
  bool counts_paths_;
  bool counts_revocation_;

  AlgorithmNames algorithms_;
  std::array<Counts, 2> issuers_;  // Those with no path, and those with one.
  Counts signature_algorithms_;
  Counts key_algorithms_;
  std::unordered_map<x509::Time, uint64_t> last_days_;
  std::array<uint64_t, 2> paths_{};       // Classical, and post-quantum.
  std::array<uint64_t, 4> revocation_{};  // By Revocation::Status.
};

}  // namespace gpusign::certs
