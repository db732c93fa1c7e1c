// Expands encoded keys on the processor that will use them. Polynomials are kept *prepared*: as NTT
// values with the factor of prepare().
#pragma once

#include "gpu/schemes/ml_dsa/hashes.h"
#include "gpu/schemes/ml_dsa/matrix.h"
#include "gpu/schemes/ml_dsa/rounding.h"
#include "gpu/schemes/ml_dsa/sampling.h"

namespace gpusign::ml_dsa {

template <class S>
struct VerifyingKey {
  std::array<MatrixRow<S>, S::kRows> a;
  std::array<StoredPoly, S::kRows> minus_t1;  // -t1·2^d
  Hash tr;
};

// The shift that packs s1 above s2. c·s1 and c·s2 are at most β < 2^8 in magnitude, so one product
// can carry both.
inline constexpr int kS1Shift = 10;

template <class S>
struct SigningKey {
  VerifyingKey<S> verifying;  // First, so that the self-check can use this key as it is.
  std::array<StoredPoly, S::kRows>
      secrets;  // s2 + s1·2^kS1Shift, with s1 = 0 in the rows that it lacks
  std::array<StoredPoly, S::kRows> t0;
  std::array<uint64_t, 4> k;
  std::array<uint8_t, S::kPublicKeyBytes> public_key;
};

// ExpandA (Algorithm 32), with a lane for each entry of each key, public or secret: both start with
// ρ. The team writes each entry out together, since a lane's own scattered writes would take as
// long as its hashing.
template <class S>
struct ExpandA {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  static constexpr uint32_t kEntries = S::kRows * S::kColumns;
  static constexpr int kWords = sizeof(NarrowPoly) / 4;
  using Shared = std::array<std::array<uint32_t, kWords + 1>, kLanes>;  // 1 staggers the banks.

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             Shared& drafts) {
    const uint32_t first = index * Team::kSize;
    const int count = smaller(static_cast<int>(wave.count * kEntries - first), int{Team::kSize});
    if (const uint32_t own = first + team.lane(); team.lane() < count) {
      expand_matrix_entry(wave.tasks[own / kEntries].encoded, own % kEntries / S::kColumns,
                          own % S::kColumns, drafts[team.lane()].data());
    }
    team.sync();
    GPUSIGN_UNROLL(2)
    for (int lane = 0; lane < count; ++lane) {
      const uint32_t entry = first + lane;
      auto& key = *static_cast<VerifyingKey<S>*>(wave.tasks[entry / kEntries].expanded);
      auto* out = reinterpret_cast<uint8_t*>(&key.a) + entry % kEntries * sizeof(NarrowPoly);
      for_own_places<kWords, 6>(
          team, [&](int i) { return load_aligned<uint32_t>(&drafts[lane][i]); },
          [&](int i, uint32_t word) { store_aligned(out + 4 * i, word); });
    }
  }
};

template <class Team>
GPUSIGN_HD RegisterPoly<Team> unpack_t1(const Team& team, const uint8_t* public_key, int r) {
  return unpack<kT1Bits>(team, public_key + kRhoBytes + packed_bytes(kT1Bits, r));
}

template <class Team>
GPUSIGN_HD void store_t1(const Team& team, RegisterPoly<Team> t1, Exchange& exchange,
                         StoredPoly& minus_t1) {
  for_each_element(team, [&](int e) { t1[e] *= -(1 << kDroppedBits); });
  store_prepared(team, t1, exchange, minus_t1);
}

template <class S>
struct TransformPublicKey {
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = false;
  using Shared = Exchange;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             Exchange& exchange) {
    const KeyTask task = wave.tasks[index];
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      store_t1(team, unpack_t1(team, task.encoded, r), exchange,
               static_cast<VerifyingKey<S>*>(task.expanded)->minus_t1[r]);
    }
  }
};

// Computes tr, and accepts the key: every string of the right length is a public key.
template <class S>
struct HashPublicKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const KeyTask task = wave.tasks[index];
    static_cast<VerifyingKey<S>*>(task.expanded)->tr = hash_public_key<S>(task.encoded);
    wave.outcomes[index] = {Result::kAccepted, 0};
  }
};

// Polynomial r of s1 or s2, from its place in a secret key.
template <class S, class Team>
GPUSIGN_HD RegisterPoly<Team> unpack_secret(const Team& team, const uint8_t* packed, int r) {
  return bit_unpack<S::kSecretBits>(team, S::kEta, packed + packed_bytes(S::kSecretBits, r));
}

// Power2Round of a row of t = A·s1 + s2 (Algorithm 6, steps 5 and 6). `work` holds the NTT of s1.
template <class S, class Team>
GPUSIGN_HD void split_t(const Team& team, Workspace<S>& work, const MatrixRow<S>& row,
                        const RegisterPoly<Team>& s2, RegisterPoly<Team>& t1,
                        RegisterPoly<Team>& t0) {
  const RegisterPoly<Team> product = work.times(team, row).coefficients(work.exchange);
  for_each_element(team, [&](int e) {
    const HighLow parts = power2round(canonical(product[e] + s2[e]));
    t1[e] = parts.high;
    t0[e] = parts.low;
  });
  make_public(&t1, sizeof t1, because::kPublicKey);
}

// Derives the public key, and requires s1 and s2 to be in range and t0 to match them. The checks
// are folded into one flag with no branch; only the final answer is public.
template <class P>
struct TransformSecretKey {
  using S = typename P::Shape;
  static constexpr int kLanes = 32;
  static constexpr bool kSecret = true;
  using Shared = Workspace<S>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index, Shared& work) {
    const uint8_t* encoded = wave.tasks[index].encoded;
    auto& key = *static_cast<SigningKey<S>*>(wave.tasks[index].expanded);
    int32_t margins = 0;
    const auto check_range = [&](int32_t x) { margins |= margin(x, S::kEta + 1); };
    work.template transform<S::kSecretBits>(team, S::kEta, encoded + P::kS1At, check_range);

    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      RegisterPoly<Team> secrets = unpack_secret<S>(team, encoded + P::kS2At, r);
      const RegisterPoly<Team> stated_t0 = bit_unpack<kDroppedBits>(
          team, 1 << (kDroppedBits - 1), encoded + P::kT0At + packed_bytes(kDroppedBits, r));
      RegisterPoly<Team> t1;
      RegisterPoly<Team> t0;
      split_t(team, work, key.verifying.a[r], secrets, t1, t0);
      for_each_element(team, [&](int e) {
        check_range(secrets[e]);
        margins |= margin(t0[e] - stated_t0[e], 1);
      });
      if (r < S::kColumns) {
        const RegisterPoly<Team> s1 = unpack_secret<S>(team, encoded + P::kS1At, r);
        for_each_element(team, [&](int e) { secrets[e] += s1[e] * (1 << kS1Shift); });
      }
      store_prepared(team, secrets, work.exchange, key.secrets[r]);
      store_prepared(team, t0, work.exchange, key.t0[r]);
      store_t1(team, t1, work.exchange, key.verifying.minus_t1[r]);
      pack<kT1Bits>(team, t1, work.exchange, &key.public_key[kRhoBytes + packed_bytes(kT1Bits, r)]);
    }
    for (int i = team.lane(); i < kRhoBytes; i += Team::kSize) key.public_key[i] = encoded[i];
    const bool sound = made_public(team.ballot(margins < 0) == 0, because::kKeyIsSound);
    if (team.lane() == 0) {
      wave.outcomes[index] = {sound ? Result::kUnfinished : Result::kRejected, 0};
    }
  }
};

// Requires the key's tr to be the hash of the derived public key.
template <class P>
struct FinishSecretKey : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const KeyTask task = wave.tasks[index];
    auto& key = *static_cast<SigningKey<typename P::Shape>*>(task.expanded);
    const Hash tr = hash_public_key<P>(key.public_key.data());
    key.verifying.tr = tr;
    key.k = load_aligned<decltype(key.k)>(task.encoded + P::kKAt);
    outcome.result = starts_with(task.encoded + P::kTrAt, tr, P::kTrBytes / 8) ? Result::kAccepted
                                                                               : Result::kRejected;
    if (outcome.result == Result::kRejected || task.public_key == nullptr) return;
    for (int at = 0; at < P::kPublicKeyBytes; at += 8) {
      store_aligned(task.public_key + at, load_aligned<uint64_t>(&key.public_key[at]));
    }
  }
};

}  // namespace gpusign::ml_dsa
