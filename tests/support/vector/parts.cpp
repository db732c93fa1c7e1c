#include "gpu/schemes/falcon/vector/sign.h"
#include "gpu/schemes/mitaka/vector/sign.h"
#include "tests/support/vector_parts.h"

HWY_BEFORE_NAMESPACE();
namespace gpusign::test::inline HWY_NAMESPACE {
namespace {

using gaussian::kLists;

Complexes in_every_lane(Complex value) { return {splat(value.re), splat(value.im)}; }
Complex in_lane(const Complexes& values, int lane) {
  return {part_of(values, lane), part_of(values, kReals + lane)};
}

struct TapeDraws {
  using Coins = TapeCoins;

  explicit TapeDraws(const Wave& group) : coins(group.secret, 0) {}

  void blocks(gaussian::Words purpose, gaussian::Words counter, ChaChaBlocks& out) const {
    Lanes<uint32_t> counters;
    store(counter, counters.data());
    std::array<Lanes<uint32_t>, 16> words;
    for (int lane = 0; lane < kLists; ++lane) {
      const ChaChaBlock block = coins.block(hn::GetLane(purpose), counters[lane]);
      for (int i = 0; i < 16; ++i) words[i][lane] = block[i];
    }
    for (int i = 0; i < 16; ++i) out[i] = load(words[i].data());
  }

  TapeCoins coins;
};

// A call of SamplerZ in each lane.
struct CallTrials {
  static constexpr int kCandidates = 1;

  [[nodiscard]] const Trial& trial(int list, int place) const {
    return calls[list % kReals].trials[place % SamplerCall::kTrials];
  }

  void draw(int place, Lanes<gaussian::Candidate>* out) const {
    std::array<Lanes<uint32_t>, 3> words;
    for (int i = 0; i < 3 * kLists; ++i) words[i % 3][i / 3] = trial(i / 3, place).words[i % 3];
    store(gaussian::make_candidates(load(words[0].data()), load(words[1].data()),
                                    load(words[2].data())),
          out->data());
  }

  SamplerCall* calls;
};

void replay_sampler(Queue /*queue*/, SamplerCall* all, uint32_t count) {
  for (SamplerCall* calls = all; calls < all + count; calls += kReals) {
    const auto width_of = [&](int lane) {
      return gaussian::Width(calls[lane].inverse_sigma, calls[lane].sigma_min);
    };
    Lanes<double> centres;
    Lanes<double> deltas;
    Lanes<double> ccs_values;
    for (int lane = 0; lane < kReals; ++lane) {
      centres[lane] = fractional_part(calls[lane].centre);
      deltas[lane] = width_of(lane).delta;
      ccs_values[lane] = width_of(lane).ccs;
    }
    const Complexes centre = {load(centres.data()), load(centres.data())};
    const CallTrials source = {calls};
    const auto exact = [&](int list, int place, gaussian::Candidate candidate) {
      return gaussian::accepts(candidate, centres[list % kReals], width_of(list % kReals),
                               [&] { return source.trial(list, place).tail; });
    };
    using Sampler = gaussian::LaneSampler<CallTrials, SamplerCall::kTrials>;
    Sampler::Lists lists;
    const Complexes residual =
        centre -
        Sampler(source, lists)
            .sample({centre, load(deltas.data()), gaussian::kBaseExponent, load(ccs_values.data())},
                    exact);
    for (int lane = 0; lane < kReals; ++lane) calls[lane].residual = in_lane(residual, lane);
  }
}

template <class P>
struct TracedGroupDraws {
  struct Workspace {};

  TracedGroupDraws(const Wave& group, Workspace& /*none*/)
      : trace(*reinterpret_cast<Trace<P>*>(const_cast<ChaChaKey*>(group.secret))) {}

  template <class Use>
  void for_each_noise(int row, const Use& use) const {
    for (int p = 0; p < P::kSpectrumSize; ++p) use(p, in_every_lane(trace.noise[row][p]));
  }

  uint32_t sample_integers(int row, Complexes* centres) const {
    for (int p = 0; p < P::kSpectrumSize; ++p) {
      trace.centres[row][p] = in_lane(centres[p], kReals - 1);
      centres[p] = in_every_lane(trace.integers[row][p]);
    }
    return 0;
  }

  Trace<P>& trace;
};

template <class P>
void replay_trace(Queue /*queue*/, const Wave& wave, uint32_t /*one*/) {
  using Sampler = mitaka::GroupSampler<P, TracedGroupDraws<P>>;
  auto& scratch = *static_cast<mitaka::SignScratch<P>*>(wave.scratch);
  const auto workspace = std::make_unique<typename Sampler::Workspace>();
  ShortPolynomials polynomials;
  polynomials.fill(falcon::coefficients_of(scratch.point));
  to_spectra(polynomials, P::kLogDegree, workspace->t.data());
  const double norm = hn::GetLane(Sampler::run(wave, *workspace).squared_norm);
  polynomials.fill(falcon::coefficients_of(scratch.s2));
  round_to_polynomials(workspace->t.data(), P::kLogDegree, polynomials);
  wave.outcomes[0].result = falcon::is_short<P>(norm) ? Result::kUnfinished : Result::kRetry;
}

template <class P>
void check_norm(Queue /*queue*/, const Wave& wave, uint32_t /*one*/) {
  auto& scratch = *static_cast<falcon::VerifyScratch<P>*>(wave.scratch);
  const uint64_t norm = falcon::Ring<P::kLogDegree>::squared_norm(
      static_cast<const int16_t*>(wave.tasks[0].key), falcon::coefficients_of(scratch.point),
      falcon::coefficients_of(scratch.s2));
  wave.outcomes[0].result = norm <= P::kMaxSquaredNorm ? Result::kAccepted : Result::kRejected;
}

int32_t estimate_head(gaussian::Candidate candidate, double centre, double delta, double base_delta,
                      double ccs) {
  const gaussian::Estimator estimator(in_every_lane({centre, centre}), splat(delta), base_delta,
                                      splat(ccs));
  const auto side = static_cast<int32_t>(candidate >> 8 & 1);
  return hn::GetLane(estimator.head(splat(gaussian::base_of(candidate)), splat(side)));
}

Complex normal_pair(const std::array<uint64_t, 4>& random, double mean_square) {
  const std::array words = {splat(random[0]), splat(random[1]), splat(random[2]), splat(random[3])};
  return in_lane(box_muller::normal_pairs(words.data(), mean_square), 0);
}

void sample_integers(const Wave& group, int row, Complex* centres) {
  using P = mitaka::Mitaka512;
  std::vector<Complexes> lanes(P::kSpectrumSize);
  std::transform(centres, centres + lanes.size(), lanes.begin(), in_every_lane);
  mitaka::GroupRandomness<P>::Workspace lists;
  mitaka::GroupRandomness<P>(group, lists).sample_integers(row, lanes.data());
  for (size_t p = 0; p < lanes.size(); ++p) centres[p] = in_lane(lanes[p], kReals - 1);
}

template <class P>
constexpr Routine kTapeSigner =
    falcon::kKernels<P, falcon::SigningKey<P>, falcon::GroupSampler<P, TapeDraws>, TapeCoins>.sign;

template <class P>
constexpr MitakaReplay kMitakaReplay = {replay_trace<P>, check_norm<P>};

}  // namespace
}  // namespace gpusign::test::inline HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace gpusign::test {

template <InstructionSet kSet>
VectorParts vector_parts() {
  return {{kTapeSigner<falcon::Falcon512>, kTapeSigner<falcon::Falcon1024>, replay_sampler},
          {kMitakaReplay<mitaka::Mitaka512>, kMitakaReplay<mitaka::Mitaka1024>},
          estimate_head,
          normal_pair,
          sample_integers,
          {falcon::Ring<9>::squared_norm, falcon::Ring<10>::squared_norm},
          falcon::decompress<falcon::Falcon512>};
}

template VectorParts vector_parts<kThisSet>();

}  // namespace gpusign::test
