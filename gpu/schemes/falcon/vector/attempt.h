// The steps of Sign (Falcon, Algorithm 10) before and after a vector sampler, which Mitaka shares.
// A *group* is as many tasks as a vector has reals, and each task keeps to its lane.
#pragma once

#include "gpu/kernel/host_launcher.h"
#include "gpu/math/vector/chacha20.h"
#include "gpu/math/vector/gaussian.h"
#include "gpu/schemes/falcon/attempt.h"
#include "gpu/schemes/falcon/vector/basis.h"
#include "gpu/schemes/falcon/vector/verify.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::falcon::inline HWY_NAMESPACE {

template <class P>
using Spectra = std::array<Complexes, P::kSpectrumSize>;

// The task of a lane. A spare lane repeats the last task, and keeps nothing.
inline uint32_t task_of(const Wave& group, int lane) {
  return std::min<uint32_t>(lane % kReals, group.count - 1);
}

// The keys of a group. keys[keys->field] is a vector of that field from each task's key.
template <class Key>
class GroupKeys {
 public:
  explicit GroupKeys(const Wave& group) : first_(*static_cast<const Key*>(group.tasks[0].key)) {
    Lanes<int64_t> offsets;
    for (int lane = 0; lane < kReals; ++lane) {
      offsets[lane] = reinterpret_cast<intptr_t>(group.tasks[task_of(group, lane)].key) -
                      reinterpret_cast<intptr_t>(&first_);
      same_ &= offsets[lane] == 0;
    }
    offsets_ = load(offsets.data());
  }

  // The first task's key, whose fields say what operator[] is to gather.
  const Key* operator->() const { return &first_; }

  HWY_INLINE Reals operator[](const double& field) const {
    return same_ ? splat(field) : hn::GatherOffset(kFull<double>, &field, offsets_);
  }
  HWY_INLINE Complexes operator[](const Complex& field) const {
    return {(*this)[field.re], (*this)[field.im]};
  }

 private:
  Vec<int64_t> offsets_;
  const Key& first_;
  bool same_ = true;
};

// StreamCoins for a group. Each task has two 32-bit lanes, kReals apart.
class GroupCoins {
 public:
  using Coins = StreamCoins;

  explicit GroupCoins(const Wave& group) : secret_(*group.secret) {
    for (int lane = 0; lane < kChaChaBlocks; ++lane) {
      const uint64_t stream = group.first_stream + task_of(group, lane);
      low_[lane] = static_cast<uint32_t>(stream);
      high_[lane] = static_cast<uint32_t>(stream >> 32);
    }
  }

  HWY_INLINE void blocks(gaussian::Words purpose, gaussian::Words counter,
                         ChaChaBlocks& out) const {
    chacha20_blocks(secret_, {counter, purpose, load(low_.data()), load(high_.data())}, out);
  }

 private:
  Lanes<uint32_t> low_;
  Lanes<uint32_t> high_;
  const ChaChaKey& secret_;
};

// A vector with `first` in each task's first lane, and `second` in its other.
HWY_INLINE gaussian::Words in_halves(uint32_t first, uint32_t second) {
  return hn::IfThenElse(hn::FirstN(kFull<uint32_t>, kReals), splat(first), splat(second));
}

// A sampler's result for a group: each ‖s‖², and which lanes ran out of candidates.
struct Sampled {
  Reals squared_norm;
  uint32_t ran_out;  // a bit for each lane
};

template <class P>
struct AttemptScratch {
  ShortPolynomial<P> point;
  ShortPolynomial<P> s2;
  Salt salt;
};

// A group's scratch. Sampler::run(group, workspace) takes the spectra of the points c in
// workspace.t, and leaves those of s2 there.
template <class P, class Sampler>
struct GroupScratch {
  std::array<AttemptScratch<P>, kReals> attempts;  // First, where EncodeSignature looks.
  typename Sampler::Workspace workspace;
};

template <class P, class Sampler, class Coins>
void sign_group(const Wave& group) {
  static_assert(kReals == kSponges);
  auto& [attempts, workspace] = *static_cast<GroupScratch<P, Sampler>*>(group.scratch);
  std::array<PointRequest, kReals> requests;
  ShortPolynomials points;
  ShortPolynomials results;
  for (int lane = 0; lane < kReals; ++lane) {
    const uint32_t task = task_of(group, lane);
    attempts[lane].salt = draw_salt(Coins(group.secret, group.first_stream + task));
    points[lane] = coefficients_of(attempts[task].point);
    results[lane] = coefficients_of(attempts[lane].s2);
    requests[lane] = {attempts[lane].salt, &group.tasks[task], points[lane]};
  }
  hash_to_points({requests.data(), group.count}, P::kDegree);

  to_spectra(points, P::kLogDegree, workspace.t.data());
  const Sampled sampled = Sampler::run(group, workspace);
  round_to_polynomials(workspace.t.data(), P::kLogDegree, results);

  Lanes<double> norms;
  store(sampled.squared_norm, norms.data());
  for (uint32_t lane = 0; lane < group.count; ++lane) {
    const bool short_enough = (sampled.ran_out >> lane & 1) == 0 && is_short<P>(norms[lane]);
    group.outcomes[lane] = {short_enough ? Result::kUnfinished : Result::kRetry, 0};
  }
  HostLauncher::launch<EncodeSignature<AttemptScratch<P>>>(nullptr, group, group.count);
}

template <class P, class Sampler, class Coins>
void sign(Queue queue, const Wave& wave) {
  for (uint32_t first = 0; first < wave.count; first += kReals) {
    Wave group = wave;
    group.tasks += first;
    group.outcomes += first;
    group.count = std::min<uint32_t>(kReals, wave.count - first);
    group.first_stream += first;
    sign_group<P, Sampler, Coins>(group);
  }
  // The self-check starts again from the encoded bytes and the message, over the spent scratch.
  static_assert(kVerifyingRoutine<P>.wave_bytes <= sizeof(GroupScratch<P, Sampler>));
  verify<P, true>(queue, wave);
}

template <class P, class Key, class Sampler, class Coins = StreamCoins>
inline constexpr Kernels kKernels = {{sizeof(Key), 0, sizeof(GroupScratch<P, Sampler>),
                                      expand_signing_keys<P, Key>, sign<P, Sampler, Coins>},
                                     kVerifyingRoutine<P>};

}  // namespace gpusign::falcon::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
