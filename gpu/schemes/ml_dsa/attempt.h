// One pass of ML-DSA's signing loop (FIPS 204, Algorithm 7, steps 11 to 30), in four stages.
//
// Nothing here branches on a secret but the decision to reject. It shows which row went out of
// bounds, never by how much or with which sign; the chance of that is the same for every key.
// A rejection for the hint depends on t0, which need not be secret.
#pragma once

#include "gpu/schemes/ml_dsa/keys.h"

namespace gpusign::ml_dsa {

// μ and ρ″ (steps 6 and 7), from which all attempts at one signature start.
struct Seeds {
  Hash mu;
  Hash mask;  // ρ″
};

template <class S>
struct SignerWorkspace : Workspace<S> {
  Hint<S> hint;
};

template <class S>
class alignas(128) Attempt {
 public:
  // y = ExpandMask(ρ″, κ) (step 11), by one thread for each column.
  GPUSIGN_HD void draw_mask(const Seeds& seeds, uint32_t number, int column) {
    expand_mask<S>(seeds.mask, number * S::kColumns + column, y_[column]);
  }

  // w = A·y and the commitment w1 = HighBits(w) (steps 12 and 13), by the whole team.
  template <class Team>
  GPUSIGN_HD void commit(const Team& team, const SigningKey<S>& key, Workspace<S>& work) {
    prefetch(team, key.verifying.a[0]);
    work.template transform<S::kZBits>(team, S::kGamma1, mask(0), [](int32_t /*y*/) {});
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      if (r + 1 < S::kRows) prefetch(team, key.verifying.a[r + 1]);
      RegisterPoly<Team> w = work.times(team, key.verifying.a[r]).coefficients(work.exchange);
      RegisterPoly<Team> w1;
      for_each_element(team, [&](int e) {
        const HighLow parts = decompose<S>(canonical(w[e]));
        w1[e] = parts.high;
        w[e] = tagged_low(parts);
      });
      w0_[r].store(team, w);
      pack<S::kW1Bits>(team, w1, work.exchange, w1_.row(r));
    }
  }

  // The commitment hash c̃ and the challenge c (steps 15 and 16), by one thread.
  GPUSIGN_HD void challenge(const Seeds& seeds, const Task& task) {
    const Hash c_tilde = w1_.hash(seeds.mu);
    c_tilde_ = c_tilde;
    c_ = sample_in_ball<S>(c_tilde, SignatureParts<S>(task).c_tilde_words);
  }

  // The response z, the hint and the validity checks (steps 17 to 30), by the whole team. Writes
  // the signature if the attempt passes, and nothing otherwise.
  template <class Team>
  GPUSIGN_HD bool respond(const Team& team, const Task& task, SignerWorkspace<S>& work) {
    const auto& key = in_main_memory<SigningKey<S>>(task.key);
    prefetch(team, key.secrets[0]);
    prefetch(team, w0_[0]);
    prefetch(team, y_[0]);
    const RegisterPoly<Team> c = c_.transformed(team, work.exchange);
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      if (!row_in_bounds(team, key, c, r, work)) return false;
    }
    if (!make_hint(team, key, c, work)) return false;
    publish(team, SignatureParts<S>(task), work);
    return true;
  }

 private:
  [[nodiscard]] GPUSIGN_HD const uint8_t* mask(int column) const {
    return reinterpret_cast<const uint8_t*>(y_.data() + column);
  }

  // Step 23's checks for one row. Leaves γ1 - z in `work`, and w0 - c·s2 in place of w0.
  // That is within the bound exactly when LowBits(w - c·s2) is, and then the two are equal.
  template <class Team>
  GPUSIGN_HD bool row_in_bounds(const Team& team, const SigningKey<S>& key,
                                const RegisterPoly<Team>& c, int r, Workspace<S>& work) {
    const bool has_z = r < S::kColumns;
    RegisterPoly<Team> w0 = w0_[r].load(team);
    RegisterPoly<Team> z = has_z ? unpack<S::kZBits>(team, mask(r)) : RegisterPoly<Team>{};
    const RegisterPoly<Team> both =
        Products(team).add(key.secrets[r], c).coefficients(work.exchange);
    int32_t w_margins = 0;
    int32_t z_margins = 0;
    for_each_element(team, [&](int e) {
      const int32_t exact = reduce(both[e]);
      const int32_t cs1 = (exact + (1 << (kS1Shift - 1))) >> kS1Shift;
      const int32_t cs2 = exact - cs1 * (1 << kS1Shift);
      w0[e] -= 2 * cs2;
      z[e] -= cs1;
      w_margins |= margin(w0[e] >> 1, S::kGamma2 - S::kBeta);
      z_margins |= margin(S::kGamma1 - z[e], S::kGamma1 - S::kBeta);
    });
    const bool out_of_bounds = team.ballot((w_margins | (has_z ? z_margins : 0)) < 0) != 0;
    if (made_public(out_of_bounds, kWhyRowFails)) return false;
    w0_[r].store(team, w0);
    if (has_z) work.vector[r].store(team, z);
    return true;
  }

  // MakeHint into `work` (steps 25 to 28). False if c·t0 is too large, or the hint has over ω ones.
  template <class Team>
  GPUSIGN_HD bool make_hint(const Team& team, const SigningKey<S>& key, const RegisterPoly<Team>& c,
                            SignerWorkspace<S>& work) const {
    int32_t margins = 0;
    int32_t weight = 0;
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      const RegisterPoly<Team> w0 = w0_[r].load(team);
      const RegisterPoly<Team> product =
          Products(team).add(key.t0[r], c).coefficients(work.exchange);
      Bits bits{};
      for_each_element(team, [&](int e) {
        const int32_t ct0 = reduce(product[e]);
        const bool moves = changes_high_bits<S>(w0[e] + 2 * ct0);
        margins |= margin(ct0, S::kGamma2);
        weight += static_cast<int32_t>(moves);
        bits.words[e * Team::kSize / 32] |= team.ballot(moves) << e * Team::kSize % 32;
      });
      if (team.lane() == 0) work.hint[r] = bits;
    }
    return made_public(team.ballot((margins | (S::kOmega - team_sum(team, weight))) < 0) == 0,
                       kWhyHintFails);
  }

  // sigEncode (Algorithm 26).
  template <class Team>
  GPUSIGN_HD void publish(const Team& team, const SignatureParts<S>& signature,
                          SignerWorkspace<S>& work) const {
    for (int i = team.lane(); i < signature.c_tilde_words; i += Team::kSize) {
      store_aligned(signature.c_tilde + 8 * i, c_tilde_[i]);
    }
    GPUSIGN_UNROLL(1)
    for (int s = 0; s < S::kColumns; ++s) {
      pack<S::kZBits>(team, work.vector[s].load(team), work.exchange,
                      signature.z + packed_bytes(S::kZBits, s));
    }
    make_public(signature.c_tilde, signature.hint - signature.c_tilde, because::kSignature);
    if (team.lane() == 0) hint_bit_pack<S>(work.hint, signature.hint);
  }

  std::array<StoredPoly, S::kRows> w0_;  // as tagged_low()
  alignas(16) std::array<PackedMask<S>, S::kColumns> y_;
  Commitment<S> w1_;
  Challenge c_;
  Hash c_tilde_;
};

}  // namespace gpusign::ml_dsa
