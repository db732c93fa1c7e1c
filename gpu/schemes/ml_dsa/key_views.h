// The two forms in which a verifier can find its key. Each gives tr, and the rows of
// A·z - c·t1·2^d once the workspace holds the NTT of z and the team has called begin().
#pragma once

#include "gpu/schemes/ml_dsa/keys.h"

namespace gpusign::ml_dsa {

template <class S>
class ExpandedKey {
 public:
  using Shared = Workspace<S>;

  GPUSIGN_HD explicit ExpandedKey(const Task& task)
      : key_(in_main_memory<VerifyingKey<S>>(task.key)) {}

  [[nodiscard]] GPUSIGN_HD const Hash& tr() const { return key_.tr; }

  template <class Team>
  GPUSIGN_HD void begin(const Team& /*team*/, const RegisterPoly<Team>& /*c*/,
                        Shared& /*work*/) const {}

  template <class Team>
  GPUSIGN_HD RegisterPoly<Team> row(const Team& team, int r, const RegisterPoly<Team>& c,
                                    Shared& work) const {
    return work.times(team, key_.a[r]).add(key_.minus_t1[r], c).coefficients(work.exchange);
  }

 private:
  const VerifyingKey<S>& key_;
};

// An unexpanded key, which serves one signature. Â is never stored: a lane to an entry samples it,
// and each value goes straight into its row's sum.
template <class S>
class EncodedKey {
 public:
  struct Shared : Workspace<S> {
    struct Row {
      StoredPoly sum;
      Quad gap;  // Padding: the lanes keep in step, and would all meet in one bank.
    };
    std::array<Row, S::kRows> rows;
  };

  GPUSIGN_HD explicit EncodedKey(const Task& task) : key_(&in_main_memory<uint8_t>(task.key)) {}

  [[nodiscard]] GPUSIGN_HD Hash tr() const { return hash_public_key<S>(key_); }

  // Computes every row's sum in the NTT domain. The sums stay below 8·0.53q.
  template <class Team>
  GPUSIGN_HD void begin(const Team& team, const RegisterPoly<Team>& c, Shared& work) const {
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      StoredPoly& sum = work.rows[r].sum;
      store_t1(team, unpack_t1(team, key_, r), work.exchange, sum);
      sum.store(team, Products(team).add(sum, c).values());
    }
    GPUSIGN_UNROLL(1)
    for (StoredPoly& stored : work.vector) {
      RegisterPoly<Team> z = stored.load(team);
      for_each_element(team, [&](int e) { z[e] = prepare(z[e]); });
      stored.store(team, z);
    }
    team.sync();
    GPUSIGN_UNROLL(1)
    for (int entry = team.lane(); entry < S::kRows * S::kColumns; entry += Team::kSize) {
      StoredPoly& sum = work.rows[entry / S::kColumns].sum;
      StoredPoly& z = work.vector[entry % S::kColumns];
      rej_ntt_poly(key_, entry / S::kColumns, entry % S::kColumns, [&](int i, int32_t a) {
        fetch_add(sum[i], montgomery_reduce(int64_t{a} * z[i]));
      });
    }
    team.sync();
  }

  template <class Team>
  GPUSIGN_HD RegisterPoly<Team> row(const Team& team, int r, const RegisterPoly<Team>& /*c*/,
                                    Shared& work) const {
    RegisterPoly<Team> w = work.rows[r].sum.load(team);
    for_each_element(team, [&](int e) { w[e] = reduce(w[e]); });
    unscaled_inverse_ntt(team, w, work.exchange);
    return w;
  }

 private:
  const uint8_t* key_;
};

}  // namespace gpusign::ml_dsa
