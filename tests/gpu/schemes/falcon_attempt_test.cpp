// The rare ways in which an attempt at a signature fails, and the encoding's own examples.
#include <random>

#include "tests/support/falcon_tape.h"

namespace gpusign::test {
namespace {

using falcon::Falcon512;

class FalconAttempt : public OnTarget {
 protected:
  // Signs with an expanded key whose leaves are wider by `factor`, and room for `room` bytes.
  static std::vector<DirectSigner::Attempt> attempts(double factor, size_t room) {
    Algorithm algorithm = *find_algorithm("falcon-512");
    algorithm.signature_bytes = room;
    const auto device = open_device(GetParam());
    DirectSigner signer(*device, device->kernels(*algorithm.scheme).sign, algorithm,
                        seeded_key(algorithm, 1).secret_key);
    auto key = signer.expanded_key().read<falcon::SigningKey<Falcon512>>();
    for (double& inverse : key[0].inverse_widths) inverse /= factor;
    signer.expanded_key().write(key.data());
    return signer.sign({}, 15, std::as_bytes(std::span<const uint32_t>(ChaChaKey{9})));
  }

  static int retries_leaving_nothing(const std::vector<DirectSigner::Attempt>& all) {
    int retries = 0;
    for (const auto& [result, signature] : all) {
      EXPECT_TRUE(result == Result::kAccepted || result == Result::kRetry);
      if (result != Result::kRetry) continue;
      EXPECT_EQ(signature, ByteString(signature.size()));
      ++retries;
    }
    return retries;
  }
};

TEST_P(FalconAttempt, IsWithheldIfItsNormIsLong) {
  const int retries = retries_leaving_nothing(attempts(1.1, 752));
  EXPECT_GT(retries, 0);
  EXPECT_LT(retries, 15);
}

TEST_P(FalconAttempt, IsWithheldIfItsEncodingIsLong) {
  const int retries = retries_leaving_nothing(attempts(1, 655));
  EXPECT_GT(retries, 0);
  EXPECT_LT(retries, 15);
}

TEST_P(FalconAttempt, IsWithheldIfItsCandidatesRunOut) {
  const Algorithm& algorithm = *find_algorithm("falcon-512");
  const auto device = open_device(GetParam());
  DirectSigner signer(*device, replay_kernels(GetParam()).sign_512, algorithm,
                      seeded_key(algorithm, 1).secret_key);
  std::vector<Tape> tape(1);
  tape[0].trials.fill({{~0U, ~0U, ~0U}, 0});  // The largest head is never accepted.
  EXPECT_EQ(retries_leaving_nothing(signer.sign({}, 1, std::as_bytes(std::span(tape)))), 1);
}

// Each trial lies at its threshold or one below, so only its own tail can decide it. Taking
// every trial far from the threshold instead must give the same signature.
TEST_P(FalconAttempt, SettlesTiesByTheirTails) {
  const Algorithm& algorithm = *find_algorithm("falcon-512");
  const KeyPair pair = seeded_key(algorithm, 1);
  const auto device = open_device(GetParam());
  DirectSigner signer(*device, replay_kernels(GetParam()).sign_512, algorithm, pair.secret_key);
  const auto sign = [&](bool tied) {
    std::mt19937_64 random(4);
    const auto word = [&] { return static_cast<uint32_t>(random()); };
    const auto sample = [&](double centre, const gaussian::Width& width, Trial*& out) {
      const double fraction = fractional_part(centre);
      for (;;) {
        std::array words = {word(), word(), word() & 0x1ff};
        const auto candidate = gaussian::make_candidate(words[0], words[1], words[2]);
        const uint64_t threshold =
            gaussian::threshold(gaussian::exponent(candidate, fraction, width), width.ccs);
        const bool passes = random() < threshold;
        const uint64_t lowest = tied ? threshold - 1 : 0;
        const uint64_t highest = tied ? threshold : ~uint64_t{0};
        const uint64_t given = passes ? lowest : highest;
        words[2] |= static_cast<uint32_t>(given >> gaussian::kTailBits) << 9;
        *out++ = {words, gaussian::tail_of(given)};
        if (passes) return fraction - gaussian::value_of(candidate);
      }
    };
    const auto tape = record_tape<Falcon512>(pair.secret_key, ByteString(40), {}, sample);
    return signer.sign({}, 1, std::as_bytes(std::span(tape))).front();
  };
  const DirectSigner::Attempt tied = sign(true);
  EXPECT_EQ(tied.result, Result::kAccepted);
  EXPECT_EQ(tied.signature, sign(false).signature);
}

// Random numbers never come this near to an entry.
TEST_P(FalconAttempt, BaseSamplerStepsAtEachEntryOfItsTable) {
  // The vector replay does not show its candidates.
  const Target target = is_cpu(GetParam()) ? Target::kCpu : GetParam();
  std::vector<std::pair<__uint128_t, int>> cases = {{__uint128_t{1} << 64, 5}};
  for (int i = 0; i < 18; ++i) {
    const __uint128_t entry = __uint128_t{gaussian::kRcdtHigh[i]} << 64 | gaussian::kRcdtLow[i];
    cases.insert(cases.end(), {{entry, i}, {entry - 1, i + 1}});
  }
  std::vector<SamplerCall> calls(5 * kMaxTeamsInWarp, {0, 1 / 1.5, 1.28, {}, {}, {}});
  for (size_t i = 0; i < cases.size(); ++i) {
    std::memcpy(calls[i].trials[0].words.data(), &cases[i].first, sizeof(Trial::words));
  }

  const auto device = open_device(target);
  const DeviceArray array(*device, std::span<const SamplerCall>(calls));
  const auto stream = device->open_stream();
  replay_kernels(target).sample(stream->queue(), array.address<SamplerCall>(),
                                static_cast<uint32_t>(calls.size()));
  stream->wait();
  calls = array.read<SamplerCall>();
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(gaussian::base_of(calls[i].lists[0]), cases[i].second) << i;
  }
}

GPUSIGN_TEST_EVERYWHERE(FalconAttempt);

TEST(FalconCodec, CompressesTheWorkedExample) {
  falcon::ShortPolynomial<Falcon512> s2{};
  s2.quads[0] = {{0, -1, 130, -300}};
  ByteString signature(Falcon512::kMaxSignatureBytes);
  const uint32_t size = falcon::encoded_size(s2);
  falcon::encode_signature({}, s2, signature.data(), Falcon512::kMaxSignatureBytes);
  EXPECT_EQ(size, 41U + 577);
  EXPECT_EQ(to_hex(Bytes(signature).subspan(41, 5)), "00c0c09ac2");

  falcon::ShortPolynomial<Falcon512> decoded{};
  EXPECT_TRUE(falcon::decode_signature(signature.data(), static_cast<int>(size), decoded));
  EXPECT_EQ(decoded.quads[0].values, s2.quads[0].values);
  signature[41] = 0x80;  // minus zero
  EXPECT_FALSE(falcon::decode_signature(signature.data(), static_cast<int>(size), decoded));
  s2[7] = -2048;
  EXPECT_GT(falcon::encoded_size(s2), uint32_t{Falcon512::kMaxSignatureBytes});
}

TEST(FalconCodec, HashesToTheKnownPoint) {
  const std::array<uint8_t, 8> message = {'a', 'b', 'c'};
  Task task{};
  task.message = message.data();
  task.message_size = 3;
  falcon::ShortPolynomial<Falcon512> point{};
  falcon::hash_to_point({}, task, point);
  EXPECT_EQ(point.quads[0].values, (std::array<int16_t, 4>{7916, 3318, 1529, 11367}));
  EXPECT_EQ(point[511], 8649);
}

}  // namespace
}  // namespace gpusign::test
