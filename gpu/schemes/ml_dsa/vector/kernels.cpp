// The routines of one instruction set. All but their entry points are compiled once for a shape.
#include "gpu/schemes/ml_dsa/vector/keygen.h"
#include "gpu/schemes/ml_dsa/vector/sign.h"
#include "gpu/schemes/ml_dsa/vector/verify.h"

namespace gpusign::ml_dsa {
namespace {

template <class P>
constexpr Variant kVariant = {P::kStandard, P::kTrBytes};

// Calls body(tasks, outcomes) for each group of as many tasks as there are sponges.
template <class AnyWave, class Body>
void for_each_group(const AnyWave& wave, const Body& body) {
  for (uint32_t first = 0; first < wave.count; first += kSponges) {
    body(std::span(wave.tasks + first, std::min<uint32_t>(kSponges, wave.count - first)),
         wave.outcomes + first);
  }
}

template <class S>
void expand_public_keys(Queue /*queue*/, const KeyWave& wave) {
  for_each_group(wave, [](std::span<const KeyTask> keys, Outcome* outcomes) {
    expand_public_group<S>(keys);
    std::fill_n(outcomes, keys.size(), Outcome{Result::kAccepted, 0});
  });
}

template <class P>
void expand_secret_keys(Queue /*queue*/, const KeyWave& wave) {
  for_each_group(wave, [](std::span<const KeyTask> keys, Outcome* outcomes) {
    expand_secret_group<typename P::Shape>(kVariant<P>, keys, outcomes);
  });
}

template <class P, class AnyVerifier>
void verify(Queue /*queue*/, const Wave& wave) {
  for_each_group(wave, [&](std::span<const Task> tasks, Outcome* outcomes) {
    static_cast<AnyVerifier*>(wave.scratch)->run(kVariant<P>, tasks, outcomes);
  });
}

// Signs a wave, then runs the self-check, which starts again from the encoded bytes and the
// message, over the spent scratch. A task with no signature keeps its outcome.
template <class S>
[[gnu::noinline]] void sign_and_check(Variant variant, const Wave& wave, DrawRnd draw) {
  static_cast<Signer<S>*>(wave.scratch)->run(variant, wave, draw);
  for_each_group(wave, [&](std::span<const Task> tasks, Outcome* outcomes) {
    PerLane<Outcome> verdicts;
    static_cast<Verifier<S>*>(wave.scratch)->run(variant, tasks, verdicts.data());
    for (size_t lane = 0; lane < tasks.size(); ++lane) {
      if (outcomes[lane].result == Result::kUnfinished) outcomes[lane] = verdicts[lane];
    }
  });
}

}  // namespace

template <class P, InstructionSet kSet>
const Kernels* VectorCode<P, kSet>::kernels() {
  using S = typename P::Shape;
  static constexpr Kernels kKernels = {
      {sizeof(LaneSecretKey<S>), 0, std::max(sizeof(Signer<S>), sizeof(Verifier<S>)),
       expand_secret_keys<P>,
       [](Queue /*queue*/, const Wave& wave) { sign(wave, draw_rnd<StreamCoins>); }},
      {sizeof(LanePublicKey<S>), 0, sizeof(Verifier<S>), expand_public_keys<S>,
       verify<P, Verifier<S>>},
      {0, 0, sizeof(OneOffVerifier<S>), nullptr, verify<P, OneOffVerifier<S>>}};
  return &kKernels;
}

template <class P, InstructionSet kSet>
void VectorCode<P, kSet>::sign(const Wave& wave, DrawRnd draw) {
  sign_and_check<typename P::Shape>(kVariant<P>, wave, draw);
}

template <class P, InstructionSet kSet>
void VectorCode<P, kSet>::complete_secret_key(const SecretBytes& rho_prime, SecretBytes& key) {
  complete_in_lanes<typename P::Shape>(kVariant<P>, rho_prime.data(), key.data());
}

template struct VectorCode<MlDsa44, kThisSet>;
template struct VectorCode<MlDsa65, kThisSet>;
template struct VectorCode<MlDsa87, kThisSet>;
template struct VectorCode<Dilithium2, kThisSet>;
template struct VectorCode<Dilithium3, kThisSet>;
template struct VectorCode<Dilithium5, kThisSet>;

}  // namespace gpusign::ml_dsa
