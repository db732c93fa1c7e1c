// ML-DSA's vector code against its scalar code, on seeded input.
#include "gpu/schemes/ml_dsa/params.h"
#include "tests/support/routine_driver.h"

namespace gpusign::test {
namespace {

using namespace ml_dsa;

// The sizes that the tests need, out of a set's type.
struct Subject {
  const char* name;
  int rows, omega, z_bytes;
};

template <class P>
constexpr Subject subject(const char* name) {
  return {name, P::kRows, P::kOmega, P::kZBytes};
}

constexpr std::array kSubjects = {
    subject<MlDsa44>("ml-dsa-44"),     subject<MlDsa65>("ml-dsa-65"),
    subject<MlDsa87>("ml-dsa-87"),     subject<Dilithium2>("dilithium2"),
    subject<Dilithium3>("dilithium3"), subject<Dilithium5>("dilithium5")};

class MlDsaLanes : public OnTarget {};

TEST_P(MlDsaLanes, MakesAndRefusesTheSameKeys) {
  for (const Subject& set : kSubjects) {
    const Algorithm& algorithm = *find_algorithm(set.name);
    force_instruction_set(InstructionSet::kScalar);
    const SeededKeys expected(algorithm);
    force_instruction_set(instruction_set_of(GetParam()));
    EXPECT_TRUE(SeededKeys(algorithm) == expected) << set.name;

    // A fault in ρ, K (which may be anything), tr, s1, s2 and t0, between sound keys.
    std::vector<ByteString> keys;
    std::vector<bool> sound;
    const size_t size = algorithm.secret_key_bytes;
    for (const size_t at :
         std::array<size_t, 6>{0, 40, 95, 130, size - 416 * set.rows - 1, size - 1}) {
      keys.insert(keys.end(), {expected.secret[0], expected.secret[1]});
      keys.back()[at] ^= 0x20;
      sound.insert(sound.end(), {true, at == 40});
    }
    EXPECT_EQ(RoutineDriver(algorithm, algorithm.scheme->cpu_kernels().sign, keys).accepted(),
              sound)
        << set.name;
  }
}

TEST_P(MlDsaLanes, SignsTheSameBytesInWavesOfAnySize) {
  for (const Subject& set : kSubjects) {
    const Algorithm& algorithm = *find_algorithm(set.name);
    const SeededKeys keys(algorithm);
    ASSERT_NE(&algorithm.scheme->cpu_kernels(), &algorithm.scheme->host_kernels);
    RoutineDriver scalar(algorithm, algorithm.scheme->host_kernels.sign, keys.secret);
    RoutineDriver lanes(algorithm, algorithm.scheme->cpu_kernels().sign, keys.secret);
    for (const bool deterministic : {false, true}) {
      std::vector<ByteString> expected(32);
      scalar.run(expected, deterministic);
      for (const size_t count : {1, 2, 3, 5, 8, 9, 31, 32}) {
        std::vector<ByteString> made(count);
        lanes.run(made, deterministic);
        EXPECT_EQ(lanes.accepted(), std::vector(count, true));
        EXPECT_TRUE(std::equal(made.begin(), made.end(), expected.begin()))
            << set.name << ", " << count;
      }
    }
  }
}

// Gives each odd signature a fault of its own.
void alter(const Subject& set, size_t size, std::vector<ByteString>& signatures) {
  const size_t totals = size - set.rows;
  const size_t hint = totals - set.omega;
  const size_t z = hint - set.z_bytes;
  size_t altered = 0;
  const auto next = [&]() -> ByteString& { return signatures.at(2 * altered++ + 1); };
  next()[0] ^= 1;
  next()[z - 1] ^= 0x80;
  next()[hint - 1] ^= 1;
  ByteString& repeated = next();
  repeated[hint + 1] = repeated[hint];
  ByteString& falling = next();
  std::swap(falling[hint], falling[hint + 1]);
  next()[totals - 1] ^= 1;  // most often a spare byte
  next()[totals + 1] = 0;
  next()[size - 1] = static_cast<uint8_t>(set.omega + 1);
  next()[totals] = 255;
  --next()[size - 1];
}

TEST_P(MlDsaLanes, GivesTheSameVerdicts) {
  for (const Subject& set : kSubjects) {
    const Algorithm& algorithm = *find_algorithm(set.name);
    const Kernels& kernels = algorithm.scheme->cpu_kernels();
    const SeededKeys keys(algorithm);
    std::vector<ByteString> signatures(21);
    RoutineDriver(algorithm, kernels.sign, keys.secret).run(signatures);
    alter(set, algorithm.signature_bytes, signatures);
    for (const size_t count : {21, 6, 1}) {
      signatures.resize(count);
      std::vector<bool> valid(count);
      for (size_t i = 0; i < count; i += 2) valid[i] = true;
      for (const Routine& routine :
           {algorithm.scheme->host_kernels.verify, kernels.verify, kernels.verify_once}) {
        RoutineDriver driver(algorithm, routine, keys.open);
        driver.run(signatures);
        EXPECT_EQ(driver.accepted(), valid) << set.name;
      }
    }
  }
}

GPUSIGN_TEST_ON_VECTOR_SETS(MlDsaLanes);

}  // namespace
}  // namespace gpusign::test
