// Waves: retries, the scratch, the self-check and busy keys.
#include <gtest/gtest.h>

#include <set>

#include "tests/support/falcon_jobs.h"

namespace gpusign::test {
namespace {

TEST(WaveRunner, RetriesOnNewStreams) {
  static std::vector<uint64_t> streams;
  streams.clear();
  Batch batch;
  fill(batch, 20);
  sign_through(
      [](Queue queue, const Wave& wave) {
        real_kernels().sign.run(queue, wave);
        for (uint32_t i = 0; i < wave.count; ++i) {
          streams.push_back(wave.first_stream + i);
          if (streams.back() % 3 != 0) wave.outcomes[i].result = Result::kRetry;
        }
      },
      batch);
  EXPECT_TRUE(all_signed(batch));
  EXPECT_GT(streams.size(), 50U);
  EXPECT_EQ(std::set(streams.begin(), streams.end()).size(), streams.size());
}

TEST(WaveRunner, GrowsItsScratchOnceItHasCutAWaveShort) {
  static std::vector<uint32_t> waves;
  waves.clear();
  const auto accept = [](Queue, const Wave& wave) {
    waves.push_back(wave.count);
    std::fill_n(wave.outcomes, wave.count, Outcome{Result::kAccepted, 0});
  };
  const Routine& sign = real_kernels().sign;
  const auto room_for = [&](size_t tasks) {
    return sign.scratch_for(tasks) + sign.key_bytes + 256;
  };
  EngineContext context(1);
  GpuEngine engine(context, std::make_unique<TamperedDevice>(accept),
                   {1, {100, room_for(4), room_for(10)}, 1 << 20});
  for (const size_t count : {4, 4, 26}) {
    Batch batch;
    fill(batch, count);
    engine.process(batch);
  }
  EXPECT_EQ(waves, (std::vector<uint32_t>{4, 4, 4, 10, 10, 2}));
}

TEST(WaveRunner, GivesUpOnEndlessRetries) {
  Batch batch;
  fill(batch, 1);
  const auto never = [](Queue, const Wave& wave) { wave.outcomes[0].result = Result::kRetry; };
  EXPECT_THROW(sign_through(never, batch), EngineError);
}

TEST(WaveRunner, WithholdsWhatFailsTheSelfCheck) {
  Batch batch;
  fill(batch, 3);
  const auto with_wrong_public_half = [](Queue queue, const Wave& wave) {
    *static_cast<uint8_t*>(const_cast<void*>(wave.tasks[0].key)) ^= 1;
    real_kernels().sign.run(queue, wave);
  };
  EXPECT_THROW(sign_through(with_wrong_public_half, batch), EngineError);
  EXPECT_EQ(signature_of(batch, 0), ByteString(falcon().signature_bytes));
}

// Stands in for a scheme with two verifiers, and notes what each of them does.
class TwoVerifiers : public HostDevice {
 public:
  static inline std::string log;

  const Kernels& kernels(const Scheme& /*scheme*/) override {
    static const Kernels both = {.verify = {256, 0, 0, note<'s'>, note<'S'>},
                                 .verify_busy = {512, 0, 0, note<'l'>, note<'L'>, 0, 5}};
    return both;
  }

 private:
  template <char kLetter>
  static void note(Queue /*queue*/, const auto& wave) {
    log.append(wave.count, kLetter);
    std::fill_n(wave.outcomes, wave.count, Outcome{Result::kAccepted, 0});
  }
};

TEST(WaveRunner, ExpandsAKeyAtLengthOnlyOnceItIsBusy) {
  EngineContext context(1);
  GpuEngine engine(context, std::make_unique<TwoVerifiers>(), {1, {8, 1 << 20}, 1 << 20});
  const auto work_for = [&](uint64_t cache_id, size_t count) {
    Batch batch;
    batch.operation = Operation::kVerify;
    add_key(batch, falcon(), ByteString(falcon().public_key_bytes), cache_id);
    for (size_t i = 0; i < count; ++i) add_item(batch, 0, {}, ByteString(600));
    engine.process(batch);
    return std::exchange(TwoVerifiers::log, {});
  };
  EXPECT_EQ(work_for(1, 2), "sSS");
  EXPECT_EQ(work_for(1, 2), "SS");
  EXPECT_EQ(work_for(2, 2), "sSS");
  EXPECT_EQ(work_for(1, 1), "lL");
  EXPECT_EQ(work_for(1, 1), "L");
  EXPECT_EQ(work_for(0, 4), "sSSSS");
  EXPECT_EQ(work_for(0, 5), "lLLLLL");
}

TEST(WaveRunner, NeverExpandsAKeyAtLengthIfThatWouldFillTheScratch) {
  EngineContext context(1);
  Batch batch;
  batch.operation = Operation::kVerify;
  add_key(batch, falcon(), ByteString(falcon().public_key_bytes));
  for (int i = 0; i < 5; ++i) add_item(batch, 0, {}, ByteString(600));
  GpuEngine(context, std::make_unique<TwoVerifiers>(), {1, {8, 768}, 0}).process(batch);
  EXPECT_EQ(std::exchange(TwoVerifiers::log, {}), "sSSSSS");
}

}  // namespace
}  // namespace gpusign::test
