// A signature that changes after it is finished is never released.
#include "tests/support/direct_signer.h"
#include "tests/support/emulated_warp.h"

namespace gpusign::test {
namespace {

// One family's own routine, with a step of the test's around it.
struct Subject {
  Subject(const char* name, Target target)
      : algorithm(*find_algorithm(name)),
        device(open_device(target)),
        real(device->kernels(*algorithm.scheme).sign) {
    add_item(batch, add_key(batch, algorithm, pair.secret_key), as_bytes("message"));
  }

  std::vector<DirectSigner::Attempt> sign(uint32_t count, std::function<void(const Wave&)> step) {
    static std::function<void(const Wave&)> current;
    current = std::move(step);
    Routine routine = real;
    routine.run = [](Queue /*queue*/, const Wave& wave) { current(wave); };
    const Item& item = batch.items[0];
    return DirectSigner(*device, routine, algorithm, pair.secret_key)
        .sign(batch.input_at(item.message), count, std::as_bytes(std::span<const uint32_t>(secret)),
              item.framing, batch.input_at(item.context));
  }

  const Algorithm& algorithm;
  KeyPair pair = seeded_key(algorithm, 1);
  std::unique_ptr<Device> device;
  Routine real;
  Batch batch;
  ChaChaKey secret = {3};
};

// The flip comes before the first kernel that finds the signature complete.
TEST(SelfCheck, StopsABitFlippedBetweenTheCardsKernels) {
  for (const char* name : {"falcon-512", "mitaka-512", "ml-dsa-44", "slh-dsa-sha2-128f",
                           "xmss-sha2_10_256", "hawk-512"}) {
    Subject subject(name, Target::kEmulated);
    const auto [result, good] =
        subject.sign(1, [&](const Wave& wave) { subject.real.run(nullptr, wave); }).front();
    ASSERT_EQ(result, Result::kAccepted) << name;
    for (const size_t at : {size_t{3}, good.size() / 2, good.size() - 1}) {
      const auto flip = [&, &good = good](const Wave& wave) {
        uint8_t* signature = wave.tasks[0].signature;
        EmulatedLauncher::before_launch = [&] {
          if (std::equal(good.begin(), good.end(), signature)) signature[at] ^= 4;
        };
        subject.real.run(nullptr, wave);
        EmulatedLauncher::before_launch = nullptr;
      };
      EXPECT_EQ(subject.sign(1, flip).front().result, Result::kRejected) << name << ", " << at;
    }
  }
}

class CpuSelfCheck : public OnTarget {};

// Vector code has no gap between kernels to reach into, so two tasks are given overlapping rooms.
TEST_P(CpuSelfCheck, StopsASignatureThatAnotherOverwrote) {
  for (const char* name : {"falcon-512", "mitaka-512", "ml-dsa-44"}) {
    Subject subject(name, GetParam());
    const auto attempts = subject.sign(2, [&](Wave wave) {
      std::array tasks = {wave.tasks[0], wave.tasks[1]};
      tasks[1].signature = tasks[0].signature + 600;
      wave.tasks = tasks.data();
      subject.real.run(nullptr, wave);
    });
    EXPECT_TRUE(attempts[0].result == Result::kRejected || attempts[1].result == Result::kRejected)
        << name;
  }
}

GPUSIGN_TEST_ON(CpuSelfCheck, Target::kCpu);

}  // namespace
}  // namespace gpusign::test
