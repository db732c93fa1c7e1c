// The spectra of the (s1, s2) that a Falcon or Mitaka signature stands for.
#pragma once

#include <gtest/gtest.h>

#include "gpu/schemes/falcon/basis.h"
#include "tests/support/batches.h"

namespace gpusign::test {

// The message is a whole number of words.
template <class P>
std::array<falcon::Spectrum<P>, 2> short_vector(const falcon::Basis<P>& key, Bytes message,
                                                ByteString signature) {
  const auto size = static_cast<int>(signature.size());
  signature.resize(Batch::padded(size));
  falcon::ShortPolynomial<P> s2;
  falcon::ShortPolynomial<P> point;
  EXPECT_TRUE(falcon::decode_signature(signature.data(), size, s2));
  Task task{};
  task.message = message.data();
  task.message_size = static_cast<uint16_t>(message.size());
  falcon::hash_to_point(falcon::salt_of(signature.data()), task, point);

  mod12289::Polynomial<P::kLogDegree> s1;
  for (int i = 0; i < P::kDegree; ++i) s1[i] = s2[i];
  ntt(SoloTeam{}, s1);
  for (int i = 0; i < P::kDegree; ++i) s1[i] = mod12289::reduce(s1[i] * key.verifying[i]);
  unscaled_inverse_ntt(SoloTeam{}, s1);
  for (int i = 0; i < P::kDegree; ++i) s1[i] = mod12289::centre(point[i] - s1[i]);
  std::array<falcon::Spectrum<P>, 2> spectra;
  to_spectrum(SoloTeam{}, s1, P::kLogDegree, spectra[0].data());
  to_spectrum(SoloTeam{}, s2, P::kLogDegree, spectra[1].data());
  return spectra;
}

}  // namespace gpusign::test
