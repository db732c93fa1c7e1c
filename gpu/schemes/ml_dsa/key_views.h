// The two forms in which a verifier can find its key. Each gives tr, and the rows of
// A·z - c·t1·2^d once the bench holds the NTT of z and the team has called begin().
#pragma once

#include "gpu/schemes/ml_dsa/keys.h"

namespace gpusign::ml_dsa {

template <class S>
class ExpandedKey {
 public:
  using Bench = Workbench<S>;

  GPUSIGN_HD explicit ExpandedKey(const Task& task)
      : key_(in_main_memory<VerifyingKey<S>>(task.key)) {}

  [[nodiscard]] GPUSIGN_HD const Hash& tr() const { return key_.tr; }

  template <class Team>
  GPUSIGN_HD void begin(const Team& /*team*/, const Held<Team>& /*c*/, Bench& /*bench*/) const {}

  template <class Team>
  GPUSIGN_HD Held<Team> row(const Team& team, int r, const Held<Team>& c, Bench& bench) const {
    return bench.times(team, key_.a[r]).add(key_.minus_t1[r], c).coefficients(bench.exchange);
  }

 private:
  const VerifyingKey<S>& key_;
};

// For a key that serves one signature. Â is never stored: a lane to an entry samples it, and each
// value goes straight into its row's sum.
template <class S>
class EncodedKey {
 public:
  struct Bench : Workbench<S> {
    struct Row {
      Stored sum;
      Quad gap;  // The lanes keep in step, so without it they would all meet in one bank.
    };
    std::array<Row, S::kRows> rows;
  };

  GPUSIGN_HD explicit EncodedKey(const Task& task) : key_(&in_main_memory<uint8_t>(task.key)) {}

  [[nodiscard]] GPUSIGN_HD Hash tr() const { return hash_public_key<S>(key_); }

  // The sums stay below 8·0.53q.
  template <class Team>
  GPUSIGN_HD void begin(const Team& team, const Held<Team>& c, Bench& bench) const {
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      Stored& sum = bench.rows[r].sum;
      store_t1(team, unpack_t1(team, key_, r), bench.exchange, sum);
      sum.store(team, Products(team).add(sum, c).values());
    }
    GPUSIGN_UNROLL(1)
    for (Stored& stored : bench.vector) {
      Held<Team> z = stored.load(team);
      for_each_held(team, [&](int e) { z[e] = prepare(z[e]); });
      stored.store(team, z);
    }
    team.sync();
    GPUSIGN_UNROLL(1)
    for (int entry = team.lane(); entry < S::kRows * S::kColumns; entry += Team::kSize) {
      Stored& sum = bench.rows[entry / S::kColumns].sum;
      Stored& z = bench.vector[entry % S::kColumns];
      sample_matrix_entry(key_, entry / S::kColumns, entry % S::kColumns, [&](int i, int32_t a) {
        fetch_add(sum[i], montgomery_reduce(int64_t{a} * z[i]));
      });
    }
    team.sync();
  }

  template <class Team>
  GPUSIGN_HD Held<Team> row(const Team& team, int r, const Held<Team>& /*c*/, Bench& bench) const {
    Held<Team> w = bench.rows[r].sum.load(team);
    for_each_held(team, [&](int e) { w[e] = reduce(w[e]); });
    unscaled_inverse_ntt(team, w, bench.exchange);
    return w;
  }

 private:
  const uint8_t* key_;
};

}  // namespace gpusign::ml_dsa
