// Checks many signatures at once. The engine takes those that it has kernels for, and libcrypto
// the rest.
#pragma once

#include "cli/certs/issuer_key.h"
#include "cli/job/batch_builder.h"
#include "cli/job/engines.h"

namespace gpusign::certs {

class SignatureChecker {
 public:
  explicit SignatureChecker(JobEngine& engine) : engine_(engine) {}

  // With `text`, the objects lie in it, and the engine takes them from there.
  void clear(HostBuffer* text = nullptr);
  [[nodiscard]] size_t size() const { return trials_.size(); }

  // Trials are numbered from 0. The arguments must last until run() returns.
  void add(const x509::Signed& object, const SignatureMethod& method, const IssuerKey& key);
  // Notes the back ends in `tally`. `items_to_follow` is a guess at the rest of the job.
  void run(Tally& tally, uint64_t items_to_follow = 0);
  // Why a trial's signature does not verify, or null if it does.
  [[nodiscard]] const Failure* result(size_t trial) const { return trials_[trial].result; }

 private:
  struct Trial {
    const x509::Signed* object;
    const SignatureMethod* method;
    const IssuerKey* key;
    const Failure* result = bad_signature();
  };

  Item make_item(const x509::Signed& object, const SignatureMethod& method);

  JobEngine& engine_;
  BatchBuilder batch_;
  Prehasher prehasher_;
  std::vector<Trial> trials_;
  std::vector<size_t> in_batch_;  // The trial of each item.
  std::vector<size_t> for_libcrypto_;
  const SignatureMethod* last_method_ = nullptr;  // A classical one, whose context is below.
  Slice last_context_;
};

}  // namespace gpusign::certs
