// The choice of back end, and of a card among several.
#include <gtest/gtest.h>

#include "gpu/engine/forecast.h"
#include "tests/support/falcon_jobs.h"

namespace gpusign::test {
namespace {

TEST(FleetEngine, GivesABatchToTheMemberWithTheFewest) {
  struct Member : Engine {
    Backend process(Batch& batch) override {
      ++batches;
      meanwhile(batch);
      return Backend::kGpu;
    }
    int batches = 0;
    std::function<void(Batch&)> meanwhile = [](Batch&) {};
  };
  auto slow = std::make_unique<Member>();
  auto quick = std::make_unique<Member>();
  const std::array<Member*, 2> seen = {slow.get(), quick.get()};
  std::vector<std::unique_ptr<Engine>> members;
  members.push_back(std::move(slow));
  members.push_back(std::move(quick));
  const auto fleet = make_fleet_engine(std::move(members));

  seen[0]->meanwhile = [&](Batch& batch) {
    for (int i = 0; i < 3; ++i) fleet->process(batch);
    throw EngineError("injected");
  };
  Batch batch;
  for (int round = 1; round <= 2; ++round) {  // A failed batch is no longer counted.
    EXPECT_THROW(fleet->process(batch), EngineError);
    EXPECT_EQ(seen[0]->batches, round);
    EXPECT_EQ(seen[1]->batches, 3 * round);
  }
}

TEST(Forecast, MovesFromItsGuessToThePaceThatItSees) {
  for (const double pace : {0.25, 8.0}) {
    Forecast forecast(4);
    forecast.begin(10, 90);
    EXPECT_DOUBLE_EQ(forecast.seconds_left(), 100 * 0.6 / 4);
    forecast.finish(10, 10 * pace);
    EXPECT_NEAR(forecast.seconds_left(), 90 * pace / 4, pace);
    forecast.begin(90, 0);
    forecast.finish(90, 90 * pace);
    EXPECT_EQ(forecast.seconds_left(), 0);
  }
}

TEST(AutoEngine, LeavesTheGpuAloneForASmallJob) {
  EngineContext context(1);
  int starts = 0;
  Batch batch;
  fill(batch, 10);
  const auto start = [&](EngineContext& run) { return ++starts, make_cpu_engine(run); };
  EXPECT_EQ(make_auto_engine(context, start, {})->process(batch), Backend::kCpu);
  EXPECT_EQ(starts, 0);
}

TEST(AutoEngine, MovesALongJobToTheGpu) {
  EngineContext context(2);
  const auto start = [](EngineContext& run) {
    return std::make_unique<GpuEngine>(run, std::make_unique<HostDevice>(),
                                       GpuLimits{1, {8, 1 << 20}, 0});
  };
  const auto engine = make_auto_engine(context, start, {});
  Batch batch;
  fill(batch, 100);
  batch.items_to_follow = 1000000;
  Backend last = Backend::kCpu;
  for (int round = 0; round < 1000 && last == Backend::kCpu; ++round) {
    last = engine->process(batch);
    ASSERT_TRUE(all_signed(batch));
  }
  EXPECT_EQ(last, Backend::kGpu);
}

TEST(AutoEngine, VerifiesOnTheCpuWhileTheGpuStarts) {
  EngineContext context(1);
  std::atomic<bool> released = false;
  const auto start = [&](EngineContext& run) {
    released.wait(false);
    return make_cpu_engine(run);
  };
  const auto engine = make_auto_engine(context, start, {});
  Batch batch;
  fill(batch, 10);
  batch.operation = Operation::kVerify;
  batch.items_to_follow = 100000000;
  engine->process(batch);
  EXPECT_EQ(batch.items.back().status, Status::kBadKey);  // It is a secret key.
  released = true;
  released.notify_one();
}

// Runs batches of a long job until the GPU, whose every batch throws Error, has had one, and then
// one more. Gives the notices.
template <class Error>
std::vector<std::string> outlive_gpu_that_throws() {
  struct Failing : Engine {
    explicit Failing(int& count) : batches(count) {}
    Backend process(Batch& /*batch*/) override {
      ++batches;
      throw Error("injected");
    }
    int& batches;
  };
  EngineContext context(1);
  int batches = 0;
  std::vector<std::string> reasons;
  const auto engine = make_auto_engine(
      context, [&](EngineContext&) { return std::make_unique<Failing>(batches); },
      [&](const std::string& reason) { reasons.push_back(reason); });
  Batch batch;
  fill(batch, 100);
  batch.items_to_follow = 1000000;
  for (int round = 0; round < 1000 && batches == 0; ++round) {
    EXPECT_EQ(engine->process(batch), Backend::kCpu);
    EXPECT_TRUE(all_signed(batch));
  }
  EXPECT_EQ(engine->process(batch), Backend::kCpu);
  EXPECT_EQ(batches, 1);
  return reasons;
}

TEST(AutoEngine, ReturnsToTheCpuForLackOfMemoryAndNoOtherFailure) {
  EXPECT_EQ(outlive_gpu_that_throws<OutOfDeviceMemory>(), std::vector<std::string>{"injected"});
  EXPECT_THROW(outlive_gpu_that_throws<EngineError>(), EngineError);
}

TEST(AutoEngine, SaysOnceWhyItStaysOnTheCpu) {
  EngineContext context(1);
  std::vector<std::string> reasons;
  auto engine = make_auto_engine(
      context, [](EngineContext&) -> std::unique_ptr<Engine> { throw EngineError("no card"); },
      [&](const std::string& reason) { reasons.push_back(reason); });
  Batch batch;
  fill(batch, 10);
  batch.items_to_follow = 1000000;
  for (int round = 0; round < 3; ++round) EXPECT_EQ(engine->process(batch), Backend::kCpu);
  engine.reset();
  EXPECT_EQ(reasons, std::vector<std::string>{"no card"});
  EXPECT_TRUE(all_signed(batch));
}

}  // namespace
}  // namespace gpusign::test
