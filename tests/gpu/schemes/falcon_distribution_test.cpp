// A leaky sampler still makes signatures that verify. These tests look at their distribution, with
// the Gram-Schmidt basis worked out afresh from the specification's formulas.
#include <cmath>
#include <numeric>

#include "tests/support/direct_signer.h"
#include "tests/support/short_vector.h"

namespace gpusign::test {
namespace {

using Values = std::vector<Complex>;

// The 2n Gram-Schmidt directions of a basis, as the ffLDL tree that leads to them.
class GramSchmidt {
 public:
  GramSchmidt(const Values& a, const Values& b, const Values& d) {
    Values rest;
    for (size_t p = 0; p < a.size(); ++p) {
      l_.push_back(conjugate(b[p]) * (1 / a[p].re));
      rest.push_back({d[p].re - squared_norm(b[p]) / a[p].re, 0});
    }
    for (const Values& diagonal : {a, rest}) {
      if (diagonal.size() == 1) {
        lengths_.push_back(std::sqrt(diagonal[0].re));
      } else {
        const auto [even, odd] = halves(diagonal);
        children_.emplace_back(even, odd, even);
      }
    }
  }

  // Appends the lengths of r0·row0 + r1·row1 along each direction.
  void project(Values r0, const Values& r1, std::vector<double>& out) const {
    for (size_t p = 0; p < l_.size(); ++p) r0[p] = r0[p] + r1[p] * l_[p];
    for (size_t row = 0; row < 2; ++row) {
      const Values& r = row == 0 ? r0 : r1;
      if (children_.empty()) {
        out.insert(out.end(), {r[0].re * lengths_[row], r[0].im * lengths_[row]});
      } else {
        auto [even, odd] = halves(r);
        children_[row].project(std::move(even), odd, out);
      }
    }
  }

 private:
  static std::pair<Values, Values> halves(const Values& a) {
    const size_t half = a.size() / 2;
    Values even(a.data(), a.data() + half);
    Values odd(a.data() + half, a.data() + a.size());
    for (size_t p = 0; p < half; ++p) split(even[p], odd[p], fft_roots()[half + p]);
    return {std::move(even), std::move(odd)};
  }

  Values l_;
  std::vector<GramSchmidt> children_;
  std::vector<double> lengths_;
};

// Each figure is in standard errors from what a spherical Gaussian of width σ gives.
struct Deviations {
  double mean_squared_norm;
  double worst_mean;      // over the 2n directions
  double worst_variance;  // likewise
  double all_variances;   // chi-squared over them
};

// A sound sampler passes this less than once in a million runs.
constexpr double kTolerance = 7.5;

template <class P>
class Examiner {
 public:
  explicit Examiner(const falcon::SigningKey<P>& key)
      : key_(key), directions_(directions_of(key)) {}

  void add(Bytes message, ByteString signature) {
    const auto [s1, s2] = short_vector(key_, message, std::move(signature));
    Values r0;
    Values r1;
    for (int p = 0; p < P::kSpectrumSize; ++p) {  // times the inverse of the basis
      r0.push_back((s1[p] * key_.big_f[p] + s2[p] * key_.big_g[p]) * (-1.0 / falcon::kQ));
      r1.push_back((s1[p] * key_.f[p] + s2[p] * key_.g[p]) * (1.0 / falcon::kQ));
      norms_ += (squared_norm(s1[p]) + squared_norm(s2[p])) / P::kSpectrumSize;
    }
    std::vector<double> lengths;
    directions_.project(r0, r1, lengths);
    for (int i = 0; i < kDirections; ++i) {
      const double x = lengths[i] * P::kInverseSigma;
      sums_[i] += x;
      squares_[i] += x * x;
    }
    ++count_;
  }

  Deviations deviations() const {
    const double samples = count_ * kDirections;
    Deviations found{};
    found.mean_squared_norm =
        std::abs(norms_ * P::kInverseSigma * P::kInverseSigma - samples) / std::sqrt(2 * samples);
    double chi_squared = 0;
    for (int i = 0; i < kDirections; ++i) {
      const double variance = std::abs(squares_[i] - count_) / std::sqrt(2 * count_);
      found.worst_mean = std::max(found.worst_mean, std::abs(sums_[i]) / std::sqrt(count_));
      found.worst_variance = std::max(found.worst_variance, variance);
      chi_squared += variance * variance;
    }
    found.all_variances = std::abs(chi_squared - kDirections) / std::sqrt(2.0 * kDirections);
    std::cout << "n = " << P::kDegree << ", " << count_ << " signatures: mean squared norm "
              << std::lround(norms_ / count_) << " (" << found.mean_squared_norm
              << " s.e.); worst mean " << found.worst_mean << ", worst variance "
              << found.worst_variance << ", all variances " << found.all_variances << " s.e.\n";
    return found;
  }

 private:
  static constexpr int kDirections = 2 * P::kDegree;

  static GramSchmidt directions_of(const falcon::SigningKey<P>& key) {
    Values a;
    Values b;
    Values d;
    for (int p = 0; p < P::kSpectrumSize; ++p) {
      a.push_back({squared_norm(key.g[p]) + squared_norm(key.f[p]), 0});
      b.push_back(key.g[p] * conjugate(key.big_g[p]) + key.f[p] * conjugate(key.big_f[p]));
      d.push_back({squared_norm(key.big_g[p]) + squared_norm(key.big_f[p]), 0});
    }
    return {a, b, d};
  }

  const falcon::SigningKey<P>& key_;
  GramSchmidt directions_;
  double count_ = 0;
  double norms_ = 0;
  std::vector<double> sums_ = std::vector<double>(kDirections);
  std::vector<double> squares_ = std::vector<double>(kDirections);
};

class FalconDistribution : public OnTarget {
 protected:
  template <class P>
  struct Subject {
    const Algorithm& algorithm = *find_algorithm("falcon-" + std::to_string(P::kDegree));
    KeyPair pair = seeded_key(algorithm, 1);
    std::unique_ptr<Device> device = open_device(GetParam());
    DirectSigner signer{*device, device->kernels(*algorithm.scheme).sign, algorithm,
                        pair.secret_key};
    std::vector<falcon::SigningKey<P>> key = signer.expanded_key().read<falcon::SigningKey<P>>();
    Examiner<P> examiner{key[0]};
    ByteString message = ByteString(32, 'm');
  };

  template <class P>
  static void expect_spherical() {
    Subject<P> subject;
    EngineContext context(2);
    Batch batch;
    add_key(batch, subject.algorithm, subject.pair.secret_key, 1);
    const int count = GetParam() == Target::kGpu ? 30000 : 3000;
    for (int i = 0; i < count; ++i) add_item(batch, 0, subject.message);
    open_engine(GetParam(), context)->process(batch);
    for (int i = 0; i < count; ++i) subject.examiner.add(subject.message, signature_of(batch, i));
    const Deviations found = subject.examiner.deviations();
    EXPECT_LT(found.mean_squared_norm, kTolerance);
    EXPECT_LT(found.worst_mean, kTolerance);
    EXPECT_LT(found.worst_variance, kTolerance);
    EXPECT_LT(found.all_variances, kTolerance);
  }

  // The constant is the one that keeps the mean squared norm right, so only the directions tell.
  template <class P>
  static void expect_constant_width_caught() {
    Subject<P> subject;
    auto leaky = subject.key;
    auto& widths = leaky[0].inverse_widths;
    widths.fill(std::sqrt(std::inner_product(widths.begin(), widths.end(), widths.begin(), 0.0) /
                          P::kDegree));
    subject.signer.expanded_key().write(leaky.data());
    const RandomStreams random;
    int verified = 0;
    for (auto& attempt :
         subject.signer.sign(subject.message, 3000, std::as_bytes(std::span(random.expose())))) {
      if (attempt.result != Result::kAccepted) continue;
      subject.examiner.add(subject.message, std::move(attempt.signature));
      ++verified;
    }
    EXPECT_GT(verified, 2990);
    const Deviations found = subject.examiner.deviations();
    EXPECT_LT(found.mean_squared_norm, kTolerance);
    EXPECT_GT(found.worst_variance, kTolerance);
    EXPECT_GT(found.all_variances, 10 * kTolerance);
  }
};

TEST_P(FalconDistribution, IsSpherical512) { expect_spherical<falcon::Falcon512>(); }
TEST_P(FalconDistribution, IsSpherical1024) { expect_spherical<falcon::Falcon1024>(); }

TEST_P(FalconDistribution, CatchesConstantLeafWidth) {
  expect_constant_width_caught<falcon::Falcon512>();
  expect_constant_width_caught<falcon::Falcon1024>();
}

GPUSIGN_TEST_ON(FalconDistribution, Target::kCpu, Target::kGpu);

}  // namespace
}  // namespace gpusign::test
