// SamplerZ, as in gpu/math/gaussian.h, for all the parts of a Complexes at once. Each part has a
// 32-bit lane and a list of candidates of its own, so it gets the serial sampler's result.
#pragma once

#include <bit>
#include <numbers>

#include "gpu/math/gaussian.h"
#include "gpu/math/vector/fft.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::gaussian::inline HWY_NAMESPACE {

inline constexpr int kLists = 2 * kReals;
using Words = Vec<uint32_t>;
using Ints = Vec<int32_t>;
using Floats = Vec<float>;

// How many of the 72-bit bounds kTop[i]:kRest[i] lie above the number high:middle:low, of whose
// `high` only 8 bits count. Limbs of 24 bits leave room for a borrow.
template <const auto& kTop, const auto& kRest>
HWY_INLINE Words count_bounds_above(Words low, Words middle, Words high) {
  constexpr uint32_t kLimb = 0xffffff;
  const auto limb = [](Words bits) HWY_ATTR { return as_lanes_of<int32_t>(bits & splat(kLimb)); };
  const std::array number = {limb(low), limb(hn::ShiftRight<24>(low) | hn::ShiftLeft<8>(middle)),
                             limb(hn::ShiftRight<16>(middle) | hn::ShiftLeft<16>(high))};
  Ints count = splat(0);
  unrolled<kRest.size()>([&](auto i) HWY_ATTR {
    constexpr __uint128_t kBound = __uint128_t{kTop[i]} << 64 | kRest[i];
    Ints borrow = splat(0);
    unrolled<3>([&](auto k) HWY_ATTR {
      const Ints bound = splat(static_cast<int32_t>(kBound >> 24 * k & kLimb));
      borrow = hn::VecFromMask(kFull<int32_t>, number[k] + borrow < bound);
    });
    count -= borrow;
  });
  return as_lanes_of<uint32_t>(count);
}

// make_candidate in each lane.
HWY_INLINE Words make_candidates(Words low, Words middle, Words high) {
  return (high & splat(~0xffU)) + count_bounds_above<kRcdtHigh, kRcdtLow>(low, middle, high);
}

HWY_INLINE Floats narrow(Reals low, Reals high) {
  constexpr hn::Rebind<float, hn::ScalableTag<double>> kHalf;
  return hn::Combine(kFull<float>, hn::DemoteTo(kHalf, high), hn::DemoteTo(kHalf, low));
}

// An estimate of BerExp's threshold.
// A trial passes with probability ccs·exp(-x), where x = (z - centre)²·δ - z0²·δ0. With u = |b -
// centre| that is z0²·(δ - δ0) + u·(2·z0 + u)·δ, in which nothing cancels.
class Estimator {
 public:
  HWY_INLINE Estimator(const Complexes& centre, Reals delta, double base_delta, Reals ccs)
      : centre_(narrow(centre.re, centre.im)),
        excess_(twice((delta - splat(base_delta)) * splat(std::numbers::log2e))),
        delta_(twice(delta * splat(std::numbers::log2e))),
        ccs_(twice(ccs * splat<double>(1 << kHeadBits))) {}

  // The threshold's head to within kEstimateError, like estimate_head. In single precision u is off
  // by 2^-24, which costs at most 6; cutting the series costs 1, and all other rounding is below 5.
  [[nodiscard]] HWY_INLINE Ints head(Ints base, Ints side) const {
    const Floats z0 = hn::ConvertTo(kFull<float>, base);
    const Floats u = hn::Abs(hn::ConvertTo(kFull<float>, side) - centre_);
    // Without the 2^-26 the powers of r could be subnormal, and their slowness would show a centre
    // that is nearly whole.
    const Floats least = z0 * z0 * excess_ + splat(0x1p-26F);
    const Floats power = hn::Min(least + u * delta_ * (z0 + z0 + u), splat(40.0F));
    const Floats rounded = power + splat(0x1.8p23F);  // Its low bits count the halvings.
    const Floats r = rounded - splat(0x1.8p23F) - power;
    const Floats r2 = r * r;
    // 2^r, by ln(2)^i/i!.
    const Floats low = splat(1.0F) + r * splat(0.693147181F);
    const Floats middle = splat(0.240226507F) + r * splat(0.0555041087F);
    const Floats high =
        splat(9.61812911e-3F) + r * splat(1.33335581e-3F) + r2 * splat(1.54035304e-4F);
    const Ints scale =
        as_lanes_of<int32_t>(ccs_) - hn::ShiftLeft<23>(as_lanes_of<int32_t>(rounded));
    return hn::NearestInt((low + r2 * middle + r2 * r2 * high) * as_lanes_of<float>(scale));
  }

 private:
  static HWY_INLINE Floats twice(Reals x) { return narrow(x, x); }

  Floats centre_;
  Floats excess_;
  Floats delta_;
  Floats ccs_;
};

// One trial of SamplerZ in every lane.
struct LaneTrial {
  [[nodiscard]] HWY_INLINE Ints base() const {
    return as_lanes_of<int32_t>(candidate) & splat(0xff);
  }
  [[nodiscard]] HWY_INLINE Ints side() const {
    return as_lanes_of<int32_t>(hn::ShiftRight<8>(candidate)) & splat(1);
  }
  // b + (2b - 1)·z0
  [[nodiscard]] HWY_INLINE Ints value() const { return (base() ^ (side() - splat(1))) + splat(1); }

  HWY_INLINE void estimate(const Estimator& estimator) {
    constexpr auto kError = static_cast<int32_t>(kEstimateError);
    const Ints lead = as_lanes_of<int32_t>(hn::ShiftRight<32 - kHeadBits>(candidate)) -
                      estimator.head(base(), side());
    passes = hn::BroadcastSignBit(lead);
    near = hn::BroadcastSignBit(((lead + splat(kError)) & splat((1 << kHeadBits) - 1)) -
                                splat(2 * kError + 1));
  }

  Words candidate;
  Ints passes;  // All ones if the head is below the estimate.
  Ints near;    // All ones if the head is too near the estimate for that to count.
};

// SamplerZ's rejection loop in every lane. `Source::draw(first, out)` writes the kCandidates
// candidates of each list from number `first` on. It is asked only when some list needs them.
template <class Source, int kListSize>
class LaneSampler {
  static constexpr int kWindow = 3;  // trials between two looks at who is done

 public:
  // The lists of candidates. One may be read past its end; what comes of that is thrown away.
  using Lists = std::array<Lanes<Candidate>, kListSize + 2 * kWindow + Source::kCandidates>;

  LaneSampler(const Source& source, Lists& lists) : source_(source), lists_(lists) {}

  // Samples integers around centres in [0, 1]. `exact(lane, place, candidate)` is the exact
  // comparison, for a head too near the estimate. As in ber_exp the window wraps, and as in
  // PairSampler control flow and addresses follow only the acceptances.
  template <class Exact>
  HWY_INLINE Complexes sample(const Estimator& estimator, const Exact& exact) {
    Ints values = splat(0);
    Ints pending = splat(-1);
    do {
      const Ints first = used_;
      while (!hn::AllFalse(kInts, first > splat(drawn_ - kWindow))) draw();
      // Each step covers the whole window, so that the trials' long latencies overlap.
      std::array<LaneTrial, kWindow> trials;
      unrolled<kWindow>([&](auto k) HWY_ATTR {
        trials[k].candidate = hn::GatherIndex(kFull<uint32_t>, lists_[k].data(),
                                              hn::ShiftLeft<kLogLists>(first) + hn::Iota(kInts, 0));
      });
      Ints any_near = splat(0);
      unrolled<kWindow>([&](auto k) HWY_ATTR {
        trials[k].estimate(estimator);
        any_near |= trials[k].near;
      });
      if (HWY_UNLIKELY(made_public(!hn::AllFalse(kInts, hn::MaskFromVec(any_near)), kWhyNear))) {
        unrolled<kWindow>([&](auto k) HWY_ATTR {
          trials[k].passes =
              settle(trials[k].passes, trials[k].near, first + splat<int32_t>(k), exact);
        });
      }
      unrolled<kWindow>([&](auto k) HWY_ATTR {
        values |= trials[k].value() & trials[k].passes & pending;
        used_ -= pending;
        pending = hn::AndNot(trials[k].passes, pending);
      });
      used_ = hn::Min(made_public_lanes(used_, kWhyPassed), splat(kListSize + 1));
      pending = made_public_lanes(pending, kWhyPassed);
      pending &= hn::BroadcastSignBit(used_ - splat(kListSize + 1));
    } while (!hn::AllFalse(kInts, hn::MaskFromVec(pending)));
    constexpr hn::Half<hn::ScalableTag<int32_t>> kHalf;
    return {hn::PromoteTo(kFull<double>, hn::LowerHalf(kHalf, values)),
            hn::PromoteTo(kFull<double>, hn::UpperHalf(kHalf, values))};
  }

  // Bit l is set if either list of lane l ran out, so that its samples are worthless.
  [[nodiscard]] uint32_t ran_out() const {
    Lanes<int32_t> used;
    store(used_, used.data());
    uint32_t lanes = 0;
    for (int list = 0; list < kLists; ++list) {
      lanes |= static_cast<uint32_t>(used[list] > kListSize) << list % kReals;
    }
    return lanes;
  }

 private:
  static constexpr hn::ScalableTag<int32_t> kInts{};
  static constexpr int kLogLists = std::bit_width(unsigned{kLists}) - 1;

  HWY_NOINLINE void draw() {
    source_.draw(drawn_, &lists_[drawn_]);
    drawn_ += Source::kCandidates;
  }

  template <class Exact>
  HWY_NOINLINE Ints settle(Ints passes, Ints near, Ints place, const Exact& exact) const {
    std::array<Lanes<int32_t>, 3> lanes;
    auto& [answers, open, places] = lanes;
    store(passes, answers.data());
    store(made_public_lanes(near, kWhyNear), open.data());
    store(place, places.data());
    for (int list = 0; list < kLists; ++list) {
      if (open[list] == 0) continue;
      answers[list] = -static_cast<int32_t>(exact(list, places[list], lists_[places[list]][list]));
    }
    return load(answers.data());
  }

  Ints used_ = splat(0);
  const Source& source_;
  Lists& lists_;
  int drawn_ = 0;
};

}  // namespace gpusign::gaussian::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
