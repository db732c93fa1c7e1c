// RSA verification (RFC 8017, 8.1.2 and 8.2.2). A team raises a signature to the exponent, and
// then one thread checks the padding.
#pragma once

#include "gpu/math/team_modulus.h"
#include "gpu/schemes/classical/rsa_key.h"
#include "gpu/schemes/classical/rsa_padding.h"

namespace gpusign::classical {

template <class R>
struct ExpandedRsaKey {
  alignas(16) Limbs<R::kBits / 32> n;
  Limbs<R::kBits / 32> r_squared;  // Modulo n, for Montgomery's R = 2^kBits.
  RsaKeyFields fields;
};

template <class R>
struct RsaScratch {
  alignas(16) std::array<uint8_t, R::kBytes> power;  // s^e mod n, big-endian.
  Digest digest;
  PssWorkspace<R::kBytes> work;
};

// The base of a kernel that gives each index a team. A spare team repeats the last index's work,
// since all in a warp must run, and keeps its results to itself.
template <class R>
struct RsaTeamKernel {
  static constexpr int kLanes = R::kLanes;
  static constexpr bool kSecret = false;
  using Shared = NoShared;

  template <class Team>
  using Share = typename TeamModulus<R::kBits, Team>::Share;

  template <class Team>
  GPUSIGN_HD static int first_limb(const Team& team) {
    return team.lane() * TeamModulus<R::kBits, Team>::kOwnLimbs;
  }

  template <class Team>
  GPUSIGN_HD static Share<Team> share_of_bytes(const Team& team, const uint8_t* bytes, int size) {
    return limbs_of_bytes<TeamModulus<R::kBits, Team>::kOwnLimbs>(bytes, size, first_limb(team));
  }
};

// Checks a key, and computes R² modulo n.
template <class R>
struct ExpandRsaKey : RsaTeamKernel<R> {
  using Base = RsaTeamKernel<R>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const KeyWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const KeyTask task = wave.tasks[index < wave.count ? index : wave.count - 1];
    const RsaKeyFields fields = read_rsa_key<R>(task.encoded);
    const auto n =
        Base::share_of_bytes(team, task.encoded + fields.modulus_at, fields.modulus_bytes());
    const TeamModulus<R::kBits, Team> modulus(team, n);

    // From a power of two below n, doubling leads to 2^(kBits/32)·R, and five squarings to R².
    constexpr int kStart = R::kLeastBits - 1;
    typename Base::template Share<Team> power{};
    GPUSIGN_UNROLL_ON_DEVICE
    for (size_t i = 0; i < power.size(); ++i) {
      if (Base::first_limb(team) + i == kStart / 32) power[i] = 1U << kStart % 32;
    }
    GPUSIGN_UNROLL(1)
    for (int bit = kStart; bit < R::kBits + R::kBits / 32; ++bit) power = modulus.twice(power);
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < 5; ++i) power = modulus.multiply(power, power);

    if (index >= wave.count) return;
    auto& key = *static_cast<ExpandedRsaKey<R>*>(task.expanded);
    store_aligned(&key.n[Base::first_limb(team)], n);
    store_aligned(&key.r_squared[Base::first_limb(team)], power);
    if (team.lane() != 0) return;
    key.fields = fields;
    wave.outcomes[index] = {fields.bits != 0 ? Result::kAccepted : Result::kRejected, 0};
  }
};

// The signature's length, and RSAVP1 (5.2.2): s < n, and s^e modulo n.
template <class R>
struct Exponentiate : RsaTeamKernel<R> {
  using Base = RsaTeamKernel<R>;

  template <class Team>
  GPUSIGN_HD static void run(const Team& team, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    using Share = typename Base::template Share<Team>;
    const Task task = wave.tasks[index < wave.count ? index : wave.count - 1];
    const auto& key = in_main_memory<ExpandedRsaKey<R>>(task.key);
    const int first = Base::first_limb(team);
    const TeamModulus<R::kBits, Team> modulus(team, load_aligned<Share>(&key.n[first]));
    const Share s = Base::share_of_bytes(team, task.signature, task.signature_size);
    const bool is_in_range = !modulus.reduce_once(s).subtracted;

    // R²·s gives s in Montgomery's form, and the last product with s takes the power out of it.
    // One loop has all the products, since teams in a warp may differ in their exponents.
    const int last = key.fields.squarings + 1;
    auto power = load_aligned<Share>(&key.r_squared[first]);
    for (int step = 0; team.any_in_warp(step <= last); ++step) {
      Share factor = power;
      if (step == 0 || step == last) factor = s;
      const Share product = modulus.multiply(power, factor);
      if (step <= last) power = product;
    }

    if (index >= wave.count) return;
    uint8_t* bytes = static_cast<RsaScratch<R>*>(wave.scratch)[index].power.data();
    GPUSIGN_UNROLL_ON_DEVICE
    for (size_t i = 0; i < power.size(); ++i) {
      store_aligned(bytes + R::kBytes - 4 * (first + i + 1), swap_bytes(power[i]));
    }
    const bool well_formed = is_in_range && task.signature_size == key.fields.modulus_bytes();
    if (team.lane() == 0) {
      wave.outcomes[index] = {well_formed ? Result::kUnfinished : Result::kRejected, 0};
    }
  }
};

// Whether s^e is the encoding of the message.
template <class R>
struct CheckPadding : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const Task task = wave.tasks[index];
    const ClassicalMethod method = method_of(task);
    const RsaKeyFields fields = in_main_memory<ExpandedRsaKey<R>>(task.key).fields;
    RsaScratch<R>& scratch = static_cast<RsaScratch<R>*>(wave.scratch)[index];
    hash_message(task, scratch.digest);
    uint8_t* em = scratch.power.data() + R::kBytes - fields.modulus_bytes();
    bool is_valid = false;
    if (method.kind == ClassicalMethod::kRsaPkcs1) {
      is_valid = is_pkcs1_encoding(em, fields.modulus_bytes(), method.hash, scratch.digest);
    } else if (method.kind == ClassicalMethod::kRsaPss) {
      is_valid = is_pss_encoding(em, fields.bits, method, scratch.digest, scratch.work);
    }
    outcome.result = is_valid ? Result::kAccepted : Result::kRejected;
  }
};

}  // namespace gpusign::classical
