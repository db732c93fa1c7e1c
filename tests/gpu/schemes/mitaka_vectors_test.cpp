// Outside known answers for Mitaka. The authors' s1 is our -u, and their s2 our w.
#include "gpu/kernel/host_launcher.h"
#include "tests/support/direct_signer.h"
#include "tests/support/emulated_warp.h"
#include "tests/support/mitaka_replay.h"
#include "tests/support/vector_parts.h"
#include "tests/support/vectors.h"

namespace gpusign::test {
namespace {

using mitaka::Mitaka1024;
using mitaka::Mitaka512;
using Numbers = std::vector<double>;

template <class P>
Numbers unfolded(const mitaka::Spectrum<P>& folded) {
  Numbers a(P::kDegree);
  for (int j = 0; j < P::kSpectrumSize; ++j) {
    a[j] = folded[folded_place(j, P::kLogDegree - 1)].re;
    a[j + P::kSpectrumSize] = folded[folded_place(j, P::kLogDegree - 1)].im;
  }
  return a;
}

// The polynomial whose spectrum has value(p) at each place.
template <class P, class Value>
Numbers coefficients(const Value& value) {
  mitaka::Spectrum<P> spectrum;
  for (int p = 0; p < P::kSpectrumSize; ++p) spectrum[p] = value(p);
  inverse_fft(SoloTeam{}, spectrum.data(), P::kSpectrumSize);
  return unfolded<P>(spectrum);
}

void expect_near(const Numbers& found, const Row& row, const std::string& field, double error) {
  const Numbers expected = numbers_of(row, field);
  ASSERT_EQ(found.size(), expected.size());
  double worst = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (!(std::abs(found[i] - expected[i]) <= worst)) worst = std::abs(found[i] - expected[i]);
  }
  EXPECT_LE(worst, error) << field;
}

template <class P>
falcon::ShortPolynomial<P> short_polynomial(const Row& row, const std::string& field, int sign) {
  const Numbers numbers = numbers_of(row, field);
  falcon::ShortPolynomial<P> a;
  for (int i = 0; i < P::kDegree; ++i)
    a[i] = static_cast<int16_t>(sign * std::lround(numbers.at(i)));
  return a;
}

class MitakaVectors : public OnVectors {
 protected:
  // The authors' key of one size, expanded on the target.
  template <class P>
  struct Subject {
    std::vector<Row> rows_of(const std::string& file) const {
      std::vector<Row> all = rows("mitaka/" + file + ".jsonl");
      std::erase_if(all, [&](const Row& row) { return row.at("alg") != algorithm.name; });
      return all;
    }

    // Runs one kernel for one task, and returns its result and its scratch.
    template <class Scratch>
    Result run(void (*launch)(Queue, const Wave&, uint32_t), Scratch& scratch, void* secret) {
      Task task{};
      task.key = signer.expanded_key().address();
      const Outcome unfinished = {Result::kUnfinished, 0};
      const DeviceArray tasks(*device, std::span<const Task>(&task, 1));
      const DeviceArray outcomes(*device, std::span(&unfinished, 1));
      const DeviceArray memory(*device, std::span<const Scratch>(&scratch, 1));
      const auto stream = device->open_stream();
      launch(stream->queue(),
             {tasks.address<Task>(), outcomes.address<Outcome>(), memory.address(), 1,
              static_cast<ChaChaKey*>(secret), 0, false},
             1);
      stream->wait();
      scratch = memory.read<Scratch>()[0];
      return outcomes.read<Outcome>()[0].result;
    }

    const Algorithm& algorithm = *find_algorithm("mitaka-" + std::to_string(P::kDegree));
    std::unique_ptr<Device> device = open_device(GetParam());
    DirectSigner signer{*device, device->kernels(*algorithm.scheme).sign, algorithm,
                        bytes_of(rows_of("wire-keys").at(0), "sk_hex")};
    std::vector<mitaka::SigningKey<P>> keys = signer.expanded_key().read<mitaka::SigningKey<P>>();
    const mitaka::SigningKey<P>& key = keys[0];
  };

  template <class P>
  static MitakaReplay replay() {
#ifdef GPUSIGN_WITH_CUDA
    if (GetParam() == Target::kGpu) return cuda_mitaka_replay(P::kDegree);
#endif
    if (GetParam() == Target::kCpu) return make_mitaka_replay<P, HostLauncher>();
    return is_cpu(GetParam()) ? vector_parts(GetParam()).mitaka[P::kDegree / 1024]
                              : make_mitaka_replay<P, EmulatedLauncher>();
  }

  template <class P>
  static void expect_basis() {
    const Subject<P> subject;
    const auto& key = subject.key;
    const Row row = subject.rows_of("reference-keys").at(0);
    expect_near(coefficients<P>([&](int p) { return key.f[p]; }), row, "f", 1e-9);
    expect_near(coefficients<P>([&](int p) { return key.g[p]; }), row, "g", 1e-9);
    expect_near(coefficients<P>([&](int p) { return key.big_f[p]; }), row, "F", 1e-9);
    expect_near(coefficients<P>([&](int p) { return key.big_g[p]; }), row, "G", 1e-9);

    mod12289::Polynomial<P::kLogDegree> values;
    for (int i = 0; i < P::kDegree; ++i) values[i] = key.verifying[i];
    unscaled_inverse_ntt(SoloTeam{}, values);
    const Numbers h = numbers_of(row, "h");
    for (int i = 0; i < P::kDegree; ++i) {
      ASSERT_EQ(mod12289::canonical(values[i] - static_cast<int32_t>(h.at(i))), 0);
    }
    double worst = 0;
    for (int p = 0; p < P::kSpectrumSize; ++p) {
      const double ratio = (squared_norm(key.f[p]) + squared_norm(key.g[p])) / mitaka::kQ;
      worst = std::max({worst, ratio, 1 / ratio});
    }
    EXPECT_NEAR(std::sqrt(worst), std::stod(row.at("quality")), 1e-5);
  }

  template <class P>
  static void expect_precomputation() {
    const Subject<P> subject;
    const auto& key = subject.key;
    const Row row = subject.rows_of("reference-precomp").at(0);
    const auto expect = [&](const std::string& field, const auto& value) {
      expect_near(coefficients<P>(value), row, field, 1e-9);
    };
    // A target's first half is 0, so signing keeps neither beta1_0 nor beta2_0.
    expect("beta1_0", [&](int p) {
      return conjugate(key.f[p]) * (1 / (squared_norm(key.f[p]) + squared_norm(key.g[p])));
    });
    expect("beta1_1", [&](int p) { return key.projection[p]; });
    expect("beta2_0", [&](int p) { return key.g[p] * (-1.0 / mitaka::kQ); });
    expect("beta2_1", [&](int p) { return key.f[p] * (1.0 / mitaka::kQ); });
    expect("sigma1", [&](int p) { return Complex{key.noise_widths[0][p], 0}; });
    expect("sigma2", [&](int p) { return Complex{key.noise_widths[1][p], 0}; });
  }

  template <class P>
  static void expect_trace() {
    Subject<P> subject;
    const Row row = subject.rows_of("reference-trace").at(0);
    std::vector<Trace<P>> trace(1);
    for (const int r : {0, 1}) {
      const std::string digit = std::to_string(r + 1);
      to_spectrum(SoloTeam{}, numbers_of(row, "e" + digit), P::kLogDegree,
                  trace[0].noise[r].data());
      const Numbers z = numbers_of(row, "z" + digit);
      for (int j = 0; j < P::kSpectrumSize; ++j) {
        trace[0].integers[r][folded_place(j, P::kLogDegree - 1)] = {z[j], z[j + P::kSpectrumSize]};
      }
    }
    const DeviceArray traced(*subject.device, std::span<const Trace<P>>(trace));
    mitaka::SignScratch<P> scratch{};
    scratch.point = short_polynomial<P>(row, "c", 1);
    EXPECT_EQ(subject.run(replay<P>().sample, scratch, traced.address()), Result::kUnfinished);
    trace = traced.read<Trace<P>>();
    expect_near(unfolded<P>(trace[0].centres[0]), row, "x1", 1e-6);
    expect_near(unfolded<P>(trace[0].centres[1]), row, "x2", 1e-6);
    const auto u = short_polynomial<P>(row, "s1", -1);
    for (int i = 0; i < P::kDegree; ++i) ASSERT_EQ(scratch.s2[i], u[i]);
  }

  // The authors hash differently, so these rows enter after HashToPoint.
  template <class P>
  static void expect_reference_verdicts() {
    Subject<P> subject;
    const std::vector<Row> cases = subject.rows_of("reference-verify");
    EXPECT_FALSE(cases.empty());
    for (const Row& row : cases) {
      falcon::VerifyScratch<P> scratch = {short_polynomial<P>(row, "c", 1),
                                          short_polynomial<P>(row, "s1", -1)};
      const Result result = subject.run(replay<P>().check_norm, scratch, nullptr);
      EXPECT_EQ(result, row.at("expect") == "valid" ? Result::kAccepted : Result::kRejected)
          << row.at("id");
    }
  }
};

TEST_P(MitakaVectors, WireKeys) { expect_public_keys(rows("mitaka/wire-keys.jsonl")); }
TEST_P(MitakaVectors, WireVerify) { expect_verdicts(rows("mitaka/wire-verify.jsonl")); }

TEST_P(MitakaVectors, ReferenceKeys) {
  expect_basis<Mitaka512>();
  expect_basis<Mitaka1024>();
}

TEST_P(MitakaVectors, ReferencePrecomputation) {
  expect_precomputation<Mitaka512>();
  expect_precomputation<Mitaka1024>();
}

TEST_P(MitakaVectors, ReferenceTrace) {
  expect_trace<Mitaka512>();
  expect_trace<Mitaka1024>();
}

TEST_P(MitakaVectors, ReferenceVerify) {
  expect_reference_verdicts<Mitaka512>();
  expect_reference_verdicts<Mitaka1024>();
}

GPUSIGN_TEST_EVERYWHERE(MitakaVectors);

}  // namespace
}  // namespace gpusign::test
