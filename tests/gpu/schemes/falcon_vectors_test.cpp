// Outside known answers for Falcon.
#include "tests/support/falcon_tape.h"
#include "tests/support/vectors.h"

namespace gpusign::test {
namespace {

class FalconVectors : public OnVectors {};

TEST_P(FalconVectors, Verify) { expect_verdicts(rows("falcon/verify.jsonl")); }

TEST_P(FalconVectors, CrossForm) { expect_verdicts(rows("falcon/cross-form.jsonl")); }

// NIST's signed messages hold the same parts as a detached signature, in another order.
TEST_P(FalconVectors, Envelope) {
  std::vector<Row> cases = rows("falcon/envelope.jsonl");
  for (Row& row : cases) {
    const std::string& envelope = row.at("sm_hex");
    const std::string& message = row.at("msg_hex");
    const std::string& signature = row.at("sig_hex");
    if (find_algorithm(row.at("alg"))->form == falcon::kPadded) {
      EXPECT_EQ(envelope, signature + message);
    } else {
      EXPECT_EQ(envelope.substr(4),
                signature.substr(2, 80) + message + "2" + signature[1] + signature.substr(82));
    }
    row["expect"] = "valid";
  }
  expect_verdicts(cases);
}

TEST_P(FalconVectors, Keys) { expect_public_keys(rows("falcon/keys.jsonl")); }

// The reference reads a varying number of bytes for each trial. This follows it byte by byte, and
// writes each trial down in the fixed form that our kernels read.
template <class Source>
double transcribe(Source& source, double centre, const gaussian::Width& width, Trial*& out) {
  const double fraction = fractional_part(centre);
  for (;;) {
    Trial& trial = *out++;
    trial.words = {};
    source.read(reinterpret_cast<uint8_t*>(trial.words.data()), 9);
    uint8_t byte = 0;
    source.read(&byte, 1);
    trial.words[2] |= (byte & 1U) << 8;
    const auto candidate = gaussian::make_candidate(trial.words[0], trial.words[1], trial.words[2]);
    const uint64_t threshold =
        gaussian::threshold(gaussian::exponent(candidate, fraction, width), width.ccs);
    uint64_t uniform = 0;
    for (int shift = 56; shift >= 0; shift -= 8) {
      source.read(&byte, 1);
      uniform |= uint64_t{byte} << shift;
      if (uniform >> shift != threshold >> shift) break;
    }
    trial.words[2] |= static_cast<uint32_t>(uniform >> gaussian::kTailBits) << 9;
    trial.tail = uniform & ((uint64_t{1} << gaussian::kTailBits) - 1);
    if (uniform < threshold) return fraction - gaussian::value_of(candidate);
  }
}

struct FixedBytes {
  void read(uint8_t* out, size_t size) {
    for (size_t i = 0; i < size; ++i) out[i] = bytes.at(used++);
  }
  ByteString bytes;
  size_t used = 0;
};

TEST_P(FalconVectors, SamplerZ) {
  const std::vector<Row> cases = rows("falcon/samplerz.jsonl");
  ASSERT_EQ(cases.size() % kMaxTeamsInWarp, 0U);
  std::vector<SamplerCall> calls;
  for (const Row& row : cases) {
    SamplerCall& call = calls.emplace_back();
    call.centre = std::stod(row.at("mu"));
    call.inverse_sigma = 1 / std::stod(row.at("sigma"));
    call.sigma_min = std::stod(row.at("sigma_min"));
    FixedBytes source{from_hex(row.at("random_hex"))};
    ASSERT_LE(source.bytes.size(), 11U * SamplerCall::kTrials);
    Trial* out = call.trials.data();
    transcribe(source, call.centre, gaussian::Width(call.inverse_sigma, call.sigma_min), out);
    EXPECT_EQ(source.used, source.bytes.size());
  }

  const auto device = open_device(GetParam());
  const DeviceArray array(*device, std::span<const SamplerCall>(calls));
  const auto stream = device->open_stream();
  replay_kernels(GetParam())
      .sample(stream->queue(), array.address<SamplerCall>(), static_cast<uint32_t>(calls.size()));
  stream->wait();
  calls = array.read<SamplerCall>();
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_NEAR(calls[i].centre - calls[i].residual.re, std::stod(cases[i].at("z")), 1e-9) << i;
    EXPECT_EQ(calls[i].residual.re, calls[i].residual.im) << i;
  }
}

// The reference's generator: eight interleaved ChaCha20 blocks at a time.
class ReferenceGenerator {
 public:
  explicit ReferenceGenerator(Bytes seed) {
    Shake256 shake;
    shake.absorb(seed);
    shake.squeeze({reinterpret_cast<uint8_t*>(key_.data()), sizeof key_});
    shake.squeeze({reinterpret_cast<uint8_t*>(position_.data()), sizeof position_});
    shake.squeeze({reinterpret_cast<uint8_t*>(&counter_), sizeof counter_});
  }

  void read(uint8_t* out, size_t size) {
    if (used_ >= (size == 1 ? 512 : 503)) refill();
    std::memcpy(out, reinterpret_cast<const uint8_t*>(buffer_.data()) + used_, size);
    used_ += size;
  }

 private:
  void refill() {
    for (size_t block = 0; block < 8; ++block, ++counter_) {
      const ChaChaBlock words = chacha20_block(
          key_, {position_[0], position_[1], position_[2] ^ static_cast<uint32_t>(counter_),
                 position_[3] ^ static_cast<uint32_t>(counter_ >> 32)});
      for (size_t word = 0; word < 16; ++word) buffer_[8 * word + block] = words[word];
    }
    used_ = 0;
  }

  ChaChaKey key_{};
  std::array<uint32_t, 4> position_{};
  uint64_t counter_ = 0;
  std::array<uint32_t, 128> buffer_{};
  size_t used_ = 512;
};

template <class P>
std::vector<Tape> tape_of(const Row& row) {
  ReferenceGenerator source(bytes_of(row, "rng_hex"));
  return record_tape<P>(bytes_of(row, "sk_hex"), bytes_of(row, "salt_hex"),
                        bytes_of(row, "msg_hex"),
                        [&](double centre, const gaussian::Width& width, Trial*& out) {
                          return transcribe(source, centre, width, out);
                        });
}

TEST_P(FalconVectors, Sign) {
  const auto device = open_device(GetParam());
  const ReplayKernels kernels = replay_kernels(GetParam());
  for (const Row& row : rows("falcon/sign.jsonl")) {
    const Algorithm& algorithm = *find_algorithm(row.at("alg"));
    const bool small = algorithm.secret_key_bytes == falcon::Falcon512::kSecretKeyBytes;
    const std::vector<Tape> tape =
        small ? tape_of<falcon::Falcon512>(row) : tape_of<falcon::Falcon1024>(row);
    DirectSigner signer(*device, small ? kernels.sign_512 : kernels.sign_1024, algorithm,
                        from_hex(row.at("sk_hex")));
    const auto attempts =
        signer.sign(from_hex(row.at("msg_hex")), 1, std::as_bytes(std::span(tape)));
    EXPECT_EQ(attempts[0].result, Result::kAccepted) << row.at("id");
    EXPECT_EQ(to_hex(attempts[0].signature), row.at("sig_hex")) << row.at("id");
  }
}

GPUSIGN_TEST_EVERYWHERE(FalconVectors);

}  // namespace
}  // namespace gpusign::test
