// The steps of Sign (Falcon, Algorithm 10) before and after the sampler, which Mitaka shares. The
// sampler's `Scratch` has a `salt` (r) and a `point` (c) that it reads, and an `s2` that it writes.
#pragma once

#include "gpu/math/fft.h"
#include "gpu/schemes/falcon/verify.h"

namespace gpusign::falcon {

enum Form : uint8_t { kCompressed, kPadded };

// The StreamCoins purpose of the salt. A sampler numbers its own purposes from the next one on.
inline constexpr uint32_t kForSalt = 0;

// The 320-bit salt r (Algorithm 10, step 1).
template <class Coins>
GPUSIGN_HD Salt draw_salt(const Coins& coins) {
  const std::array<uint64_t, 8> words = words_of(coins.block(kForSalt, 0));
  return made_public(Salt{words[0], words[1], words[2], words[3], words[4]}, because::kSalt);
}

// Draws the salt, and computes c = HashToPoint(r ‖ message).
template <class Scratch, class Coins>
struct HashMessage : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Scratch& scratch = static_cast<Scratch*>(wave.scratch)[index];
    const Salt salt = draw_salt(Coins(wave.secret, wave.first_stream + index));
    scratch.salt = salt;
    hash_to_point(salt, wave.tasks[index], scratch.point);
  }
};

// The inverse FFT of `spectrum`, rounded to integers. It overwrites the spectrum.
template <class P, class Team>
GPUSIGN_HD void round_to_polynomial(const Team& team, Complex* spectrum, ShortPolynomial<P>& out) {
  inverse_fft(team, spectrum, P::kSpectrumSize);
  GPUSIGN_UNROLL(4)
  for (int j = team.lane(); j < P::kSpectrumSize; j += Team::kSize) {
    const Complex pair = spectrum[folded_place(j, P::kLogDegree - 1)];
    out[j] = static_cast<int16_t>(round_to_int(pair.re));
    out[j + P::kSpectrumSize] = static_cast<int16_t>(round_to_int(pair.im));
  }
}

// Sign's test ‖s‖² <= ⌊β²⌋. A sampler's norm is an integer plus an error below 0.01; the self-check
// then takes it exactly.
template <class P>
GPUSIGN_HD bool is_short(double squared_norm) {
  return made_public(squared_norm < P::kMaxSquaredNorm + 0.5, because::kRetry);
}

// Compress (Algorithm 10, step 10). If s2 does not fit, it writes nothing and asks for a retry.
template <class Scratch>
struct EncodeSignature : ThreadKernel {
  template <class Team>
  GPUSIGN_HD static void run(const Team& /*team*/, const Wave& wave, uint32_t index,
                             NoShared& /*shared*/) {
    Outcome& outcome = wave.outcomes[index];
    if (outcome.result != Result::kUnfinished) return;
    const Task task = wave.tasks[index];
    const Scratch& scratch = static_cast<const Scratch*>(wave.scratch)[index];
    uint32_t size = encoded_size(scratch.s2);
    if (made_public(size > task.signature_size, because::kRetry)) {
      outcome.result = Result::kRetry;
      return;
    }
    size = made_public(size, because::kSignature);
    make_public(&scratch.s2, sizeof scratch.s2, because::kSignature);
    encode_signature(scratch.salt, scratch.s2, task.signature, task.signature_size);
    outcome.signature_size =
        task.form == kPadded ? task.signature_size : static_cast<uint16_t>(size);
  }
};

template <class P, class Launcher, class Scratch>
void launch_encoding(Queue queue, const Wave& wave) {
  Launcher::template launch<EncodeSignature<Scratch>>(queue, wave, wave.count);
  // The self-check starts again from the encoded bytes and the message (or its digest), over
  // the spent scratch.
  static_assert(sizeof(VerifyScratch<P>) <= sizeof(Scratch));
  launch_verification<P, Launcher, true>(queue, wave);
}

}  // namespace gpusign::falcon
