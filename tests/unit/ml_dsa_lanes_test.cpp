// ML-DSA's vector code against its scalar code, on seeded input.
#include <random>

#include "gpu/schemes/ml_dsa/params.h"
#include "gpu/schemes/scheme.h"
#include "tests/support/batches.h"
#include "tests/support/targets.h"

namespace gpusign::test {
namespace {

using namespace ml_dsa;

constexpr int kKeys = 3;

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

// Runs a routine on waves in which task i has key i % kKeys, and a message and context of its own.
class Driver {
 public:
  Driver(const Algorithm& algorithm, const Routine& routine, const std::vector<ByteString>& keys)
      : algorithm_(algorithm), routine_(routine), text_(1024), outcomes_(keys.size()) {
    std::generate(text_.begin(), text_.end(), std::mt19937(1));
    for (const ByteString& key : keys) {
      memory_.push_back(device_->allocate(std::max(routine.key_bytes, key.size())));
      std::ranges::copy(key, memory_.back().get());
      key_tasks_.push_back({key.data(), memory_.back().get(), nullptr});
    }
    if (routine.expand == nullptr) return;
    routine.expand(nullptr,
                   {key_tasks_.data(), outcomes_.data(), static_cast<uint32_t>(keys.size())});
  }

  // Signs into `signatures`, or verifies them.
  void run(std::vector<ByteString>& signatures, bool deterministic = false) {
    const auto count = static_cast<uint32_t>(signatures.size());
    const bool framed = algorithm_.features.context;
    std::vector<Task> tasks;
    for (uint32_t i = 0; i < count; ++i) {
      signatures[i].resize(Batch::padded(algorithm_.signature_bytes));
      tasks.push_back({.key = key_tasks_[i % kKeys].expanded,
                       .message = &text_[8 * i],
                       .context = &text_[512],
                       .signature = signatures[i].data(),
                       .message_size = static_cast<uint16_t>(i * 71 % 500),
                       .signature_size = static_cast<uint16_t>(algorithm_.signature_bytes),
                       .context_size = static_cast<uint8_t>(framed ? i * 51 : 0),
                       .form = 0,
                       .prehashed = framed && i % 4 == 1,
                       .digested = i % 5 == 2});
    }
    outcomes_.resize(count);
    const DeviceMemory scratch = device_->allocate(routine_.scratch_for(count));
    const ChaChaKey secret = {7};
    routine_.run(nullptr,
                 {tasks.data(), outcomes_.data(), scratch.get(), count, &secret, 9, deterministic});
  }

  // For each key at first, and then for each task of the last wave.
  [[nodiscard]] std::vector<bool> accepted() const {
    std::vector<bool> all;
    all.reserve(outcomes_.size());
    for (const Outcome outcome : outcomes_) all.push_back(outcome.result == Result::kAccepted);
    return all;
  }

 private:
  const Algorithm& algorithm_;
  Routine routine_;
  std::unique_ptr<Device> device_ = open_device(Target::kCpu);
  ByteString text_;
  std::vector<DeviceMemory> memory_;
  std::vector<KeyTask> key_tasks_;
  std::vector<Outcome> outcomes_;
};

// Seeded keys, as the instruction set in use makes them.
struct Keys {
  explicit Keys(const Algorithm& algorithm) {
    for (int i = 0; i < kKeys; ++i) {
      const KeyPair pair = seeded_key(algorithm, i);
      secret.emplace_back(pair.secret_key.begin(), pair.secret_key.end());
      open.push_back(pair.public_key);
    }
  }
  bool operator==(const Keys&) const = default;

  std::vector<ByteString> secret;
  std::vector<ByteString> open;
};

class MlDsaLanes : public OnTarget {};

TEST_P(MlDsaLanes, MakesAndRefusesTheSameKeys) {
  for (const Subject& set : kSubjects) {
    const Algorithm& algorithm = *find_algorithm(set.name);
    force_instruction_set(InstructionSet::kScalar);
    const Keys expected(algorithm);
    force_instruction_set(instruction_set_of(GetParam()));
    EXPECT_TRUE(Keys(algorithm) == expected) << set.name;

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
    EXPECT_EQ(Driver(algorithm, algorithm.scheme->cpu_kernels().sign, keys).accepted(), sound)
        << set.name;
  }
}

TEST_P(MlDsaLanes, SignsTheSameBytesInWavesOfAnySize) {
  for (const Subject& set : kSubjects) {
    const Algorithm& algorithm = *find_algorithm(set.name);
    const Keys keys(algorithm);
    ASSERT_NE(&algorithm.scheme->cpu_kernels(), &algorithm.scheme->host_kernels);
    Driver scalar(algorithm, algorithm.scheme->host_kernels.sign, keys.secret);
    Driver lanes(algorithm, algorithm.scheme->cpu_kernels().sign, keys.secret);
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
    const Keys keys(algorithm);
    std::vector<ByteString> signatures(21);
    Driver(algorithm, kernels.sign, keys.secret).run(signatures);
    alter(set, algorithm.signature_bytes, signatures);
    for (const size_t count : {21, 6, 1}) {
      signatures.resize(count);
      std::vector<bool> valid(count);
      for (size_t i = 0; i < count; i += 2) valid[i] = true;
      for (const Routine& routine :
           {algorithm.scheme->host_kernels.verify, kernels.verify, kernels.verify_once}) {
        Driver driver(algorithm, routine, keys.open);
        driver.run(signatures);
        EXPECT_EQ(driver.accepted(), valid) << set.name;
      }
    }
  }
}

std::vector<Target> vector_targets() {
  std::vector<Target> targets = with_vector_sets({Target::kCpu});
  std::erase(targets, Target::kCpu);
  return targets;
}

INSTANTIATE_TEST_SUITE_P(Targets, MlDsaLanes, testing::ValuesIn(vector_targets()),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(MlDsaLanes);

}  // namespace
}  // namespace gpusign::test
