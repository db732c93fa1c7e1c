// The curves P-256 and P-384 (SP 800-186, 3.2.1.3 and 3.2.1.4), and the addition of their points.
// Both are y² = x³ - 3x + b modulo p, and have a prime number n of points.
#pragma once

#include "gpu/math/residue.h"

namespace gpusign::classical {

template <size_t kLimbs>
struct CurveConstants {
  Limbs<kLimbs> p, n, b, gx, gy;
};

struct P256 {
  static constexpr int kBytes = 32;
  static constexpr int kKeyBytes = 1 + 2 * kBytes;
  static constexpr CurveConstants<8> kConstants = {
      .p = limbs_of_hex<8>("ffffffff00000001000000000000000000000000ffffffffffffffffffffffff"),
      .n = limbs_of_hex<8>("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"),
      .b = limbs_of_hex<8>("5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b"),
      .gx = limbs_of_hex<8>("6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296"),
      .gy = limbs_of_hex<8>("4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5")};
};

struct P384 {
  static constexpr int kBytes = 48;
  static constexpr int kKeyBytes = 1 + 2 * kBytes;
  static constexpr CurveConstants<12> kConstants = {
      .p = limbs_of_hex<12>("ffffffffffffffffffffffffffffffffffffffffffffffff"
                            "fffffffffffffffeffffffff0000000000000000ffffffff"),
      .n = limbs_of_hex<12>("ffffffffffffffffffffffffffffffffffffffffffffffff"
                            "c7634d81f4372ddf581a0db248b0a77aecec196accc52973"),
      .b = limbs_of_hex<12>("b3312fa7e23ee7e4988e056be3f82d19181d9c6efe814112"
                            "0314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef"),
      .gx = limbs_of_hex<12>("aa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b98"
                             "59f741e082542a385502f25dbf55296c3a545e3872760ab7"),
      .gy = limbs_of_hex<12>("3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147c"
                             "e9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f")};
};

template <class C>
using Integer = Limbs<C::kBytes / 4>;

// A copy, since a kernel cannot refer to the host's own.
template <class C>
GPUSIGN_HD constexpr auto constants_of() {
  constexpr auto kCopy = C::kConstants;
  return kCopy;
}

template <class C>
struct FieldPrime {
  GPUSIGN_HD static constexpr Integer<C> value() { return constants_of<C>().p; }
};
template <class C>
struct GroupOrder {
  GPUSIGN_HD static constexpr Integer<C> value() { return constants_of<C>().n; }
};
template <class C>
using Coordinate = Residue<FieldPrime<C>>;
template <class C>
using Scalar = Residue<GroupOrder<C>>;

// A point other than the one at infinity.
template <class C>
struct AffinePoint {
  GPUSIGN_HD static AffinePoint generator() {
    return {Coordinate<C>(constants_of<C>().gx), Coordinate<C>(constants_of<C>().gy)};
  }

  // Reads an uncompressed point (SEC 1, 2.3.4). False unless it lies on the curve.
  GPUSIGN_HD bool decode(const uint8_t* encoded) {
    const auto given_x = limbs_of_bytes<C::kBytes / 4>(encoded + 1, C::kBytes);
    const auto given_y = limbs_of_bytes<C::kBytes / 4>(encoded + 1 + C::kBytes, C::kBytes);
    x = Coordinate<C>(given_x);
    y = Coordinate<C>(given_y);
    const Coordinate<C> b(constants_of<C>().b);
    return encoded[0] == 4 && is_below(given_x, FieldPrime<C>::value()) &&
           is_below(given_y, FieldPrime<C>::value()) &&
           (x * x * x - x - x - x + b - y * y).is_zero();
  }

  Coordinate<C> x;
  Coordinate<C> y;
};

// The point (x/z², y/z³), in Jacobian coordinates. It is at infinity if z is 0, as it is at first.
template <class C>
struct Point {
  using F = Coordinate<C>;

  [[nodiscard]] GPUSIGN_HD bool is_at_infinity() const { return z.is_zero(); }

  // The tangent's slope is m/2yz. No point has y = 0, and infinity stays where it is.
  [[nodiscard]] GPUSIGN_HD Point doubled() const {
    const F zz = z * z;
    const F third_of_m = (x - zz) * (x + zz);
    const F m = third_of_m + third_of_m + third_of_m;
    const F two_y = y + y;
    const F two_yy = two_y * y;
    const F four_yy = two_yy + two_yy;
    const F s = four_yy * x;
    const F new_x = m * m - s - s;
    return {new_x, m * (s - new_x) - four_yy * two_yy, two_y * z};
  }

  // The chord's slope is r/hz. If the points are opposite, h is 0, and so is the sum's z.
  [[nodiscard]] GPUSIGN_HD Point plus(const AffinePoint<C>& other) const {
    if (is_at_infinity()) return {other.x, other.y, F::one()};
    const F zz = z * z;
    const F h = other.x * zz - x;
    const F r = other.y * zz * z - y;
    if (h.is_zero() && r.is_zero()) return doubled();
    const F hh = h * h;
    const F hhh = hh * h;
    const F v = x * hh;
    const F new_x = r * r - hhh - v - v;
    return {new_x, r * (v - new_x) - y * hhh, z * h};
  }

  F x{};
  F y{};
  F z{};
};

// The affine form of Jacobian x and y, given 1/z.
template <class C>
GPUSIGN_HD AffinePoint<C> to_affine(const Coordinate<C>& x, const Coordinate<C>& y,
                                    const Coordinate<C>& inverse_of_z) {
  const Coordinate<C> square = inverse_of_z * inverse_of_z;
  return {x * square, y * square * inverse_of_z};
}

}  // namespace gpusign::classical
