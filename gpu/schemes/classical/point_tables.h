// An expanded ECDSA key: multiples of the generator G and of the public point Q.
#pragma once

#include "gpu/kernel/kernel.h"
#include "gpu/schemes/classical/curves.h"

namespace gpusign::classical {

// A scalar is cut into signed digits of kDigitBits. With kRowForEachDigit, the row of a digit has
// its weight built in, so that a sum needs no doubling. Otherwise one row serves all the digits.
template <class C, int kDigitBits, bool kRowForEachDigit>
struct PointTables {
  using Curve = C;
  static constexpr int kDigits = 8 * C::kBytes / kDigitBits + 1;  // The top digit is not negative.
  static constexpr int kRows = kRowForEachDigit ? kDigits : 1;
  static constexpr int kRowStepBits = kDigitBits;
  // Row i holds 1, 2, … 2^(kDigitBits - 1) times 2^(i·kDigitBits) times the point.
  using Row = std::array<AffinePoint<C>, size_t{1} << (kDigitBits - 1)>;

  // Booth's recoding: a digit's own bits, read as signed, plus the bit below them.
  GPUSIGN_HD static int digit_of(const Integer<C>& scalar, int digit) {
    const auto limb = [&](int i) -> uint64_t {
      return i >= 0 && i < C::kBytes / 4 ? scalar[i] : 0;
    };
    const int from = digit * kDigitBits + 31;  // The bit below, counted from limb -1.
    const uint64_t pair = limb(from / 32) << 32 | limb(from / 32 - 1);
    const auto bits = static_cast<int>(pair >> from % 32 & ((2 << kDigitBits) - 1));
    return (bits + 1) / 2 - (bits & 1 << kDigitBits);
  }

  // u[0]·G + u[1]·Q.
  [[nodiscard]] GPUSIGN_HD Point<C> combine(const std::array<Integer<C>, 2>& u) const {
    Point<C> sum;
    GPUSIGN_UNROLL(1)
    for (int digit = kDigits - 1; digit >= 0; --digit) {
      GPUSIGN_UNROLL(1)
      for (int bit = 0; !kRowForEachDigit && bit < kDigitBits; ++bit) sum = sum.doubled();
      GPUSIGN_UNROLL(1)
      for (int base = 0; base < 2; ++base) {
        const int multiple = digit_of(u[base], digit);
        if (multiple == 0) continue;
        AffinePoint<C> term = rows[base][digit % kRows][magnitude_of(multiple) - 1];
        if (multiple < 0) term.y = Coordinate<C>{} - term.y;
        sum = sum.plus(term);
      }
    }
    return sum;
  }

  std::array<std::array<Row, kRows>, 2> rows;
};

// For any key: eight multiples of each point.
template <class C>
using SmallTables = PointTables<C, 4, false>;

// For a busy key: 296 KiB for P-256, and 660 KiB for P-384. They save all the doublings, and cost
// as many products as that saves in about kUsesForLargeTables verifications.
template <class C>
using LargeTables = PointTables<C, 7, true>;
inline constexpr uint32_t kUsesForLargeTables = 160;

// Checks a key, and builds one row of its tables. No entry is at infinity, as n is a large prime.
template <class Tables>
struct BuildRow : ThreadKernel {
  using C = typename Tables::Curve;
  static constexpr uint32_t kPerKey = 2 * Tables::kRows;
  static constexpr size_t kGroup = 8;  // The entries that share an inversion.

  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const KeyWave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    const KeyTask task = wave.tasks[index / kPerKey];
    const uint32_t base = index % 2;
    const uint32_t row = index % kPerKey / 2;
    AffinePoint<C> point;
    const bool is_sound = point.decode(task.encoded);
    if (index % kPerKey == 0) {
      wave.outcomes[index / kPerKey] = {is_sound ? Result::kAccepted : Result::kRejected, 0};
    }
    if (!is_sound) return;
    if (base == 0) point = AffinePoint<C>::generator();
    if (row > 0) point = doubled_many_times(point, row * Tables::kRowStepBits);
    fill(static_cast<Tables*>(task.expanded)->rows[base][row], point);
  }

  GPUSIGN_HD static AffinePoint<C> doubled_many_times(const AffinePoint<C>& point, uint32_t times) {
    Point<C> result = {point.x, point.y, Coordinate<C>::one()};
    GPUSIGN_UNROLL(1)
    for (uint32_t i = 0; i < times; ++i) result = result.doubled();
    return to_affine<C>(result.x, result.y, result.z.inverse());
  }

  GPUSIGN_HD static void fill(typename Tables::Row& row, const AffinePoint<C>& point) {
    Point<C> multiple;
    GPUSIGN_UNROLL(1)
    for (size_t first = 0; first < row.size(); first += kGroup) {
      std::array<Coordinate<C>, kGroup> z;
      GPUSIGN_UNROLL(1)
      for (size_t i = 0; i < kGroup; ++i) {
        multiple = multiple.plus(point);
        row[first + i] = {multiple.x, multiple.y};
        z[i] = multiple.z;
      }
      invert_all(z);
      GPUSIGN_UNROLL(1)
      for (size_t i = 0; i < kGroup; ++i) {
        row[first + i] = to_affine<C>(row[first + i].x, row[first + i].y, z[i]);
      }
    }
  }
};

}  // namespace gpusign::classical
