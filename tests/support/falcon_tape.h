#pragma once

#include "gpu/cpu/host_device.h"
#include "tests/support/direct_signer.h"

namespace gpusign::test {

// Walks the tree as a signer would. sample(centre, width, out) appends one sample's trials at
// `out`, and returns its residual.
template <class P, class Sample>
std::vector<Tape> record_tape(Bytes secret_key, Bytes salt, ByteString message, Sample sample) {
  constexpr int kSize = P::kSpectrumSize;
  const Algorithm& algorithm = *find_algorithm("falcon-" + std::to_string(P::kDegree));
  HostDevice host;
  DirectSigner expander(host, algorithm.scheme->host_kernels.sign, algorithm, secret_key);
  const auto& key = *expander.expanded_key().address<falcon::SigningKey<P>>();

  std::vector<Tape> tape(1);
  std::memcpy(tape[0].salt.data(), salt.data(), salt.size());
  Task task{};
  task.message_size = static_cast<uint16_t>(message.size());
  message.resize(message.size() + 8);
  task.message = message.data();
  falcon::ShortPolynomial<P> point;
  falcon::hash_to_point(load_aligned<falcon::Salt>(salt.data()), task, point);

  struct Sampler {
    Complex residual(Complex centre, const gaussian::Width& width) {
      return {sample(centre.re, width, real), sample(centre.im, width, imaginary)};
    }
    Sample& sample;
    Trial* real;
    Trial* imaginary;
  } sampler{sample, tape[0].trials.data(), &tape[0].trials[falcon::kCandidatesInList<P>]};
  falcon::Subtree subtree;
  falcon::FfSampler<P, SoloTeam, Sampler> ff_sampler({}, key, sampler, subtree);
  falcon::Spectrum<P> c;
  falcon::Spectrum<P> t;
  to_spectrum(SoloTeam{}, point, P::kLogDegree, c.data());
  for (Complex& value : c) value = value * (1.0 / falcon::kQ);
  for (int p = 0; p < kSize; ++p) t[p] = c[p] * key.f[p];
  ff_sampler.template ff_sampling<kSize>(t.data(), kSize);
  for (int p = 0; p < kSize; ++p) t[p] = t[p] * key.root_l[p] - c[p] * key.big_f[p];
  ff_sampler.template ff_sampling<kSize>(t.data(), 0);
  return tape;
}

}  // namespace gpusign::test
