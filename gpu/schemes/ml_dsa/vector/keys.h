// Expands encoded keys, with the hashes of several keys side by side. Polynomials are kept
// prepared.
#pragma once

#include "gpu/schemes/ml_dsa/keys.h"
#include "gpu/schemes/ml_dsa/vector/sampling.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::ml_dsa::inline HWY_NAMESPACE {

template <class S>
struct LanePublicKey {
  // A row of Â, and then of -t1·2^d.
  std::array<std::array<Poly, S::kColumns + 1>, S::kRows> rows;
  Hash tr;
};

template <class S>
struct LaneSecretKey {
  LanePublicKey<S> verifying;          // First, so that the self-check can use this key as it is.
  std::array<Poly, S::kRows> secrets;  // as in SigningKey
  std::array<Poly, S::kRows> t0;
  std::array<uint64_t, 4> k;
  std::array<uint8_t, S::kPublicKeyBytes> public_key;
};

// ExpandA (Algorithm 32) for public or secret keys: both start with ρ.
template <class S>
HWY_NOINLINE void expand_matrices(std::span<const KeyTask> keys) {
  PerLane<MatrixEntry> entries;
  int count = 0;
  for (const KeyTask& key : keys) {
    GPUSIGN_UNROLL(1)
    for (int entry = 0; entry < S::kRows * S::kColumns; ++entry) {
      const int r = entry / S::kColumns;
      const int s = entry % S::kColumns;
      entries[count++] = {key.encoded, r, s,
                          &static_cast<LanePublicKey<S>*>(key.expanded)->rows[r][s]};
      if (count == kSponges) expand_entries(entries, std::exchange(count, 0));
    }
  }
  if (count != 0) expand_entries(entries, count);
}

// Turns a polynomial of t1 into the prepared NTT of -t1·2^d.
HWY_NOINLINE inline void prepare_t1(Poly& row) {
  for (int i = 0; i < kDegree; i += kWidth) {
    store(hn::Neg(hn::ShiftLeft<kDroppedBits>(load(&row[i]))), &row[i]);
  }
  prepare(row);
}

// Expands at most kSponges public keys. Every string of the right length is one.
template <class S>
HWY_NOINLINE void expand_public_group(std::span<const KeyTask> keys) {
  expand_matrices<S>(keys);
  const auto count = static_cast<int>(keys.size());
  const PerLane<Hash> tr = hash_public_keys<S>(
      count, per_lane(count, [&](int lane) -> const void* { return keys[lane].encoded; }));
  for (int lane = 0; lane < count; ++lane) {
    auto& key = *static_cast<LanePublicKey<S>*>(keys[lane].expanded);
    key.tr = tr[lane];
    Padded<packed_bytes(kT1Bits, S::kRows)> packed;
    std::memcpy(packed.data(), keys[lane].encoded + kRhoBytes, packed_bytes(kT1Bits, S::kRows));
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      Poly& row = key.rows[r].back();
      for_each_field<kT1Bits>(&packed[packed_bytes(kT1Bits, r)],
                              [&](int i, Ints t1) HWY_ATTR { store(t1, &row[i]); });
      prepare_t1(row);
    }
  }
}

// Derives t1, t0 and the public key from a secret key's s1 and s2. It wipes itself.
template <class S>
class KeyDeriver {
 public:
  static constexpr ptrdiff_t kT0At = packed_bytes(S::kSecretBits, S::kColumns + S::kRows);
  static constexpr ptrdiff_t kBytes = kT0At + packed_bytes(kDroppedBits, S::kRows);

  ~KeyDeriver() { explicit_bzero(static_cast<void*>(this), sizeof *this); }

  // Fills in all of `key`, which has its matrix, but tr and K. Its t1, t0 and secrets are left as
  // coefficients. `secrets` is s1 ‖ s2 ‖ t0. Says whether s1 and s2 are in range and t0 matches
  // them, with no branch: only that answer is public.
  HWY_NOINLINE bool derive(const uint8_t* rho, const uint8_t* secrets, LaneSecretKey<S>& key) {
    std::memcpy(packed_.data(), secrets, kBytes);
    std::memcpy(key.public_key.data(), rho, kRhoBytes);
    Ints largest = splat(0);
    Ints difference = splat(0);
    GPUSIGN_UNROLL(1)
    for (int s = 0; s < S::kColumns; ++s) {
      largest = hn::Max(largest, unpack_secret(s, s1_[s]));
      ntt(s1_[s]);
    }
    GPUSIGN_UNROLL(1)
    for (int r = 0; r < S::kRows; ++r) {
      largest = hn::Max(largest, unpack_secret(S::kColumns + r, key.secrets[r]));
      difference |= split_t(r, key);
      if (r < S::kColumns) add_s1(r, key.secrets[r]);
    }
    return made_public(all_below(hn::Max(largest - splat(S::kEta), hn::Abs(difference)), 1),
                       because::kKeyIsSound);
  }

  // Writes the encoded t0 that the last derive() computed.
  void write_t0(uint8_t* secrets) const {
    std::memcpy(secrets + kT0At, &packed_[kT0At], kBytes - kT0At);
  }

 private:
  HWY_NOINLINE HWY_FLATTEN Ints unpack_secret(int index, Poly& s) const {
    return bit_unpack<S::kSecretBits>(S::kEta, &packed_[packed_bytes(S::kSecretBits, index)], s);
  }

  // Power2Round (Algorithm 35) of a row of t = A·s1 + s2. Returns the bits in which the stated t0
  // differs.
  HWY_INLINE Ints split_t(int r, LaneSecretKey<S>& key) {
    constexpr int32_t kHalf = 1 << (kDroppedBits - 1);
    uint8_t* stated = &packed_[kT0At + packed_bytes(kDroppedBits, r)];
    Poly& t1 = key.verifying.rows[r].back();
    Ints difference = splat(0);
    sum_products<S::kColumns>(key.verifying.rows[r].data(), s1_.data(), row_);
    for_each_field<kDroppedBits>(stated, [&](int i, Ints stated_field) HWY_ATTR {
      const Ints t = canonical(load(&row_[i]) + load(&key.secrets[r][i]));
      const Ints high = hn::ShiftRight<kDroppedBits>(t + splat(kHalf - 1));
      const Ints low = t - hn::ShiftLeft<kDroppedBits>(high);
      const Ints field = splat(kHalf) - low;
      difference |= field ^ stated_field;
      store(high, &t1[i]);
      store(low, &key.t0[r][i]);
      store(field, &row_[i]);
    });
    pack<kDroppedBits>(row_.data(), stated);
    make_public(&t1, sizeof t1, because::kPublicKey);
    pack<kT1Bits>(t1.data(), &key.public_key[kRhoBytes + packed_bytes(kT1Bits, r)]);
    return difference;
  }

  HWY_INLINE void add_s1(int r, Poly& s2) {
    unpack_secret(r, row_);
    GPUSIGN_UNROLL(1)
    for (int i = 0; i < kDegree; i += kWidth) {
      store(load(&s2[i]) + hn::ShiftLeft<kS1Shift>(load(&row_[i])), &s2[i]);
    }
  }

  std::array<Poly, S::kColumns> s1_;  // transformed
  Poly row_;
  Padded<kBytes> packed_;
};

// Prepares the polynomials that a KeyDeriver left as coefficients.
template <class S>
void prepare_derived(LaneSecretKey<S>& key) {
  GPUSIGN_UNROLL(1)
  for (int r = 0; r < S::kRows; ++r) {
    prepare_t1(key.verifying.rows[r].back());
    prepare(key.secrets[r]);
    prepare(key.t0[r]);
  }
}

// A secret key is ρ ‖ K ‖ tr ‖ s1 ‖ s2 ‖ t0.
inline constexpr ptrdiff_t kKAt = MlDsa44::kKAt;
inline constexpr ptrdiff_t kTrAt = MlDsa44::kTrAt;

// Expands and checks at most kSponges secret keys. Each must state the tr of its public key.
template <class S>
HWY_NOINLINE void expand_secret_group(Variant variant, std::span<const KeyTask> keys,
                                      Outcome* outcomes) {
  const auto count = static_cast<int>(keys.size());
  const auto expanded = per_lane(
      count, [&](int lane) { return static_cast<LaneSecretKey<S>*>(keys[lane].expanded); });
  expand_matrices<S>(keys);
  KeyDeriver<S> deriver;
  PerLane<bool> consistent;
  for (int lane = 0; lane < count; ++lane) {
    const uint8_t* encoded = keys[lane].encoded;
    consistent[lane] = deriver.derive(encoded, encoded + kTrAt + variant.tr_bytes, *expanded[lane]);
    prepare_derived(*expanded[lane]);
  }
  const PerLane<Hash> tr = hash_public_keys<S>(
      count, per_lane(count, [&](int lane) -> const void* { return &expanded[lane]->public_key; }));
  GPUSIGN_UNROLL(1)
  for (int lane = 0; lane < count; ++lane) {
    const KeyTask& task = keys[lane];
    LaneSecretKey<S>& key = *expanded[lane];
    key.verifying.tr = tr[lane];
    std::memcpy(key.k.data(), task.encoded + kKAt, sizeof key.k);
    const bool sound =
        consistent[lane] && starts_with(task.encoded + kTrAt, tr[lane], variant.tr_bytes / 8);
    outcomes[lane] = {sound ? Result::kAccepted : Result::kRejected, 0};
    if (sound && task.public_key != nullptr) store_aligned(task.public_key, key.public_key);
  }
}

}  // namespace gpusign::ml_dsa::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
