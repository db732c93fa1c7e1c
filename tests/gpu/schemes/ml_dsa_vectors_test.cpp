// Outside known answers for ML-DSA and Dilithium.
#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/ml_dsa/vector_kernels.h"
#include "tests/support/direct_signer.h"
#include "tests/support/ml_dsa_replay.h"
#include "tests/support/vectors.h"

namespace gpusign::test {
namespace {

constexpr std::array kSigningFiles = {"ml-dsa/sign.jsonl", "ml-dsa/prehash-sign.jsonl",
                                      "ml-dsa/mu-sign.jsonl", "dilithium/sign.jsonl"};

class MlDsaVectors : public OnVectors {};

TEST_P(MlDsaVectors, Keygen) {
  for (const char* file : {"ml-dsa/keygen.jsonl", "dilithium/keygen.jsonl"}) {
    const std::vector<Row> cases = rows(file);
    for (const Row& row : cases) {
      const ByteString seed = bytes_of(row, "seed_hex");
      const KeyPair pair =
          generate_key_pair(*find_algorithm(row.at("alg")), Bytes(seed).first<kSeedBytes>());
      EXPECT_EQ(to_hex(pair.secret_key), row.at("sk_hex")) << row.at("id");
      EXPECT_EQ(to_hex(pair.public_key), row.at("pk_hex")) << row.at("id");
    }
    expect_public_keys(cases);
  }
}

TEST_P(MlDsaVectors, Verify) {
  for (const char* file : {"ml-dsa/verify.jsonl", "ml-dsa/prehash-verify.jsonl",
                           "ml-dsa/mu-verify.jsonl", "dilithium/verify.jsonl"}) {
    expect_verdicts(rows(file));
  }
}

TEST_P(MlDsaVectors, SignDeterministically) {
  for (const char* file : kSigningFiles) expect_signatures(rows(file));
}

GPUSIGN_TEST_EVERYWHERE(MlDsaVectors);

template <class P, InstructionSet kSet>
Routine make_vector_replay() {
  using Code = ml_dsa::VectorCode<P, kSet>;
  Routine routine = Code::kernels()->sign;
  routine.run = [](Queue /*queue*/, const Wave& wave) {
    Code::sign(wave, ml_dsa::draw_rnd<GivenCoins>);
  };
  return routine;
}

template <InstructionSet kSet>
MlDsaReplays make_vector_ml_dsa_replays() {
  using namespace ml_dsa;
  return {{"ml-dsa-44", make_vector_replay<MlDsa44, kSet>()},
          {"ml-dsa-65", make_vector_replay<MlDsa65, kSet>()},
          {"ml-dsa-87", make_vector_replay<MlDsa87, kSet>()},
          {"dilithium2", make_vector_replay<Dilithium2, kSet>()},
          {"dilithium3", make_vector_replay<Dilithium3, kSet>()},
          {"dilithium5", make_vector_replay<Dilithium5, kSet>()}};
}

class MlDsaHedgedVectors : public OnVectors {
 protected:
  static MlDsaReplays replays() {
#ifdef GPUSIGN_WITH_CUDA
    if (GetParam() == Target::kGpu) return cuda_ml_dsa_replays();
#endif
    if (GetParam() == Target::kCpu) return make_ml_dsa_replays<HostLauncher>();
    return for_each_vector_set<MlDsaReplays>(
        [](auto set) { return make_vector_ml_dsa_replays<set>(); })[instruction_set_of(GetParam())];
  }
};

TEST_P(MlDsaHedgedVectors, Sign) {
  const auto device = open_device(GetParam());
  for (const char* file : kSigningFiles) {
    int tried = 0;
    for (const Row& row : rows(file)) {
      if (row.at("deterministic") == "true") continue;
      DirectSigner signer(*device, replays().at(row.at("alg")), *find_algorithm(row.at("alg")),
                          bytes_of(row, "sk_hex"));
      ByteString coins = bytes_of(row, "rnd_hex");
      coins.resize(sizeof(ChaChaBlock), 0xff);
      const Framed framed(row);
      const auto made = signer.sign(framed.message, 1, std::as_bytes(std::span(coins)),
                                    framed.framing, framed.context);
      EXPECT_EQ(made[0].result, Result::kAccepted);
      EXPECT_EQ(to_hex(made[0].signature), row.at("sig_hex")) << row.at("id");
      ++tried;
    }
    EXPECT_GT(tried, 0);
  }
}

GPUSIGN_TEST_ON(MlDsaHedgedVectors, Target::kCpu, Target::kGpu);

}  // namespace
}  // namespace gpusign::test
