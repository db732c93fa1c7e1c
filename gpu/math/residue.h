// Arithmetic modulo a fixed prime, one residue to a thread, on public values.
#pragma once

#include "gpu/math/limbs.h"

namespace gpusign {

// An integer modulo the prime m = Prime::value(), which has its top bit set. It is held in
// Montgomery's form x·R mod m, where R = 2^(32·kLimbs), and is always below m.
template <class Prime>
class Residue {
 public:
  using Integer = decltype(Prime::value());
  static constexpr size_t kLimbs = std::tuple_size_v<Integer>;

  Residue() = default;
  // `integer` need not be below m.
  GPUSIGN_HD explicit Residue(const Integer& integer) {
    constexpr Integer kRSquared = power_of_r(2);
    form_ = multiply(kRSquared, integer);
  }

  GPUSIGN_HD static Residue one() {
    constexpr Integer kR = power_of_r(1);
    return with_form(kR);
  }

  [[nodiscard]] GPUSIGN_HD Integer integer() const { return multiply(form_, {1}); }
  [[nodiscard]] GPUSIGN_HD bool is_zero() const { return gpusign::is_zero(form_); }

  GPUSIGN_HD friend Residue operator+(Residue a, const Residue& b) {
    const uint32_t carry = add_limbs(a.form_, b.form_);
    return with_form(reduced(a.form_, carry));
  }

  GPUSIGN_HD friend Residue operator-(Residue a, const Residue& b) {
    constexpr Integer kM = Prime::value();
    if (add_complement(a.form_, b.form_) == 0) add_limbs(a.form_, kM);
    return a;
  }

  GPUSIGN_HD friend Residue operator*(const Residue& a, const Residue& b) {
    return with_form(multiply(a.form_, b.form_));
  }

  // x^(m - 2), by Fermat's theorem, four bits of the exponent at a time.
  [[nodiscard]] GPUSIGN_HD_COLD Residue inverse() const {
    constexpr Integer kM = Prime::value();
    Integer exponent = kM;
    add_complement(exponent, {2});
    std::array<Residue, 16> powers;
    powers[0] = one();
    GPUSIGN_UNROLL(1)
    for (int i = 1; i < 16; ++i) powers[i] = powers[i - 1] * *this;
    Residue result = one();
    GPUSIGN_UNROLL(1)
    for (int digit = 8 * kLimbs - 1; digit >= 0; --digit) {
      GPUSIGN_UNROLL(1)
      for (int bit = 0; bit < 4; ++bit) result = result * result;
      result = result * powers[exponent[digit / 8] >> 4 * (digit % 8) & 15];
    }
    return result;
  }

 private:
  GPUSIGN_HD static Residue with_form(const Integer& form) {
    Residue residue;
    residue.form_ = form;
    return residue;
  }

  // x + top·R modulo m, given that it is below 2m.
  GPUSIGN_HD static constexpr Integer reduced(const Integer& x, uint32_t top) {
    constexpr Integer kM = Prime::value();
    Integer less = x;
    return (add_complement(less, kM) | top) != 0 ? less : x;
  }

  static constexpr Integer power_of_r(size_t exponent) {
    Integer power = {1};
    for (size_t bit = 0; bit < 32 * kLimbs * exponent; ++bit) {
      const uint32_t carry = add_limbs(power, Integer(power));
      power = reduced(power, carry);
    }
    return power;
  }

  // a·b/R modulo m, for a < m and any b. After each limb of b, the sum is below 2m.
  GPUSIGN_HD_COLD static Integer multiply(const Integer a, const Integer b) {
    constexpr Integer kM = Prime::value();
    constexpr uint32_t kFactor = montgomery_factor(kM[0]);
    Integer sum{};
    uint64_t top = 0;
    GPUSIGN_UNROLL_ON_DEVICE
    for (size_t i = 0; i < kLimbs; ++i) {
      top += add_product(sum, a, b[i]);
      top += add_product(sum, kM, sum[0] * kFactor);
      shift_down(sum, static_cast<uint32_t>(top));
      top >>= 32;
    }
    return reduced(sum, static_cast<uint32_t>(top));
  }

  alignas(16) Integer form_;
};

// Replaces each of the residues, none of which is zero, by its inverse. Montgomery's trick takes
// one inversion for them all, and three products for each.
template <class Prime, size_t kCount>
GPUSIGN_HD void invert_all(std::array<Residue<Prime>, kCount>& values) {
  std::array<Residue<Prime>, kCount> before;  // The product of all earlier values.
  Residue<Prime> product = Residue<Prime>::one();
  GPUSIGN_UNROLL(1)
  for (size_t i = 0; i < kCount; ++i) {
    before[i] = product;
    product = product * values[i];
  }
  Residue<Prime> inverse = product.inverse();
  GPUSIGN_UNROLL(1)
  for (int i = kCount - 1; i >= 0; --i) {
    const Residue<Prime> value = values[i];
    values[i] = inverse * before[i];
    inverse = inverse * value;
  }
}

}  // namespace gpusign
