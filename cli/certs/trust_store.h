// The trust graph as the workers share it: what the options name, and what the input adds to that.
#pragma once

#include <atomic>
#include <shared_mutex>

#include "cli/certs/trust_graph.h"
#include "cli/job/job.h"

namespace gpusign::certs {

inline std::string describe_malformed(bool is_crl, const der::Error& error) {
  return std::string(is_crl ? "the CRL" : "the certificate") + " is malformed: " + error.what();
}

class TrustStore {
 public:
  enum class Role : uint8_t { kAnchors, kUntrusted, kCrls };

  // Limits on the distinct CA certificates that the input may add.
  static constexpr size_t kMaxAdmitted = 16384;
  static constexpr size_t kMaxAdmittedBytes = size_t{64} << 20;

  // The graph, which nothing changes while this lasts.
  struct View {
    std::shared_lock<std::shared_mutex> lock;
    const TrustGraph& graph;
    uint64_t generation;
    bool overflowed;  // Some CA of the input found no room.
  };

  struct Offer {
    Bytes encoded;
    bool is_ca;
  };

  explicit TrustStore(Rules rules) : graph_(std::move(rules)) {}

  // Loads anchors, then the other roles, before any worker starts. What cannot be read gets a
  // notice if it is surely no CRL, and else throws UsageError. `see` is shown each object taken.
  using Observer = std::function<void(Role role, Bytes encoded)>;
  void load(const Job& job, const Input& input, Role role, const Observer& see);

  // The rest is thread-safe. The graph's first update comes with the first call of these two.
  void offer(std::span<const Offer> certificates, SignatureChecker& checker, Tally& tally);
  // The input has ended.
  void complete(SignatureChecker& checker, Tally& tally);

  [[nodiscard]] View view() const;
  [[nodiscard]] const Rules& rules() const { return graph_.rules(); }
  [[nodiscard]] uint64_t generation() const { return generation_; }

 private:
  bool load_file(const Input& file, Role role, bool excuses_other, const Observer& see);
  void load_object(Bytes encoded, const std::string& file, Role role);
  [[nodiscard]] bool wants(const Offer& offer) const;
  void admit(Bytes encoded);
  void keep_bystanders(std::span<const Offer> certificates);
  void admit_bystanders();
  void update(SignatureChecker& checker, Tally& tally);

  mutable std::shared_mutex mutex_;  // Guards this group.
  TrustGraph graph_;
  bool is_stale_ = true;
  bool overflowed_ = false;
  size_t admitted_ = 0;
  size_t admitted_bytes_ = 0;
  std::atomic<uint64_t> generation_ = 0;
  // An update costs as much as the graph is large. Paid for by certificates read, they stay linear.
  std::atomic<size_t> update_credit_ = kMaxAdmitted;

  // The input's other certificates, for as long as they are few. One of them may have been used as
  // an issuer, and `not_a_ca` says more than `no_issuer`.
  std::mutex bystander_mutex_;  // Guards this group.
  std::vector<std::vector<uint8_t>> bystanders_;
  size_t bystander_count_ = 0;
  size_t bystander_bytes_ = 0;
};

}  // namespace gpusign::certs
