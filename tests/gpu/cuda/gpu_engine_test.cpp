// The GPU back end on a device that fails or lacks memory.
#include <gtest/gtest.h>

#include <future>
#include <set>

#include "tests/support/falcon_jobs.h"

namespace gpusign::test {
namespace {

// Fails once, at a chosen call of the device or of any of its streams.
class FailingDevice : public HostDevice {
 public:
  explicit FailingDevice(int& calls_left) : calls_left_(calls_left) {}
  DeviceMemory allocate(size_t size) override { return step(), HostDevice::allocate(size); }
  void pin(HostBuffer& /*buffer*/) override { step(); }
  std::unique_ptr<Stream> open_stream() override {
    return step(), std::make_unique<FailingStream>(*this);
  }

 private:
  struct FailingStream : Stream {
    explicit FailingStream(FailingDevice& owner) : device(owner) {}
    Queue queue() override { return device.step(), nullptr; }
    void upload(void* to, const void* from, size_t size) override {
      device.step();
      std::memcpy(to, from, size);
    }
    void download(void* to, const void* from, size_t size) override { upload(to, from, size); }
    void clear(void* memory, size_t size) override { device.step(), std::memset(memory, 0, size); }
    void wait() override { device.step(); }
    void abandon() noexcept override {}
    FailingDevice& device;
  };

  void step() {
    if (calls_left_-- == 0) throw EngineError("injected");
  }
  int& calls_left_;
};

TEST(GpuEngine, ReportsAFailureOfEachDeviceCallAndKeepsItsSlots) {
  int failures = 0;
  for (int calls_left = -1; calls_left < 0; ++failures) {
    calls_left = failures;
    EngineContext context(1);
    Batch batch;
    fill(batch, 3);
    std::optional<GpuEngine> engine;
    try {
      engine.emplace(context, std::make_unique<FailingDevice>(calls_left),
                     GpuLimits{1, {2, 1 << 20}, 1 << 20});
      engine->process(batch);
      EXPECT_GE(calls_left, 0) << "a failure went unreported";
    } catch (const EngineError&) {
      if (!engine) continue;
      engine->process(batch);
    }
    EXPECT_TRUE(all_signed(batch));
  }
  EXPECT_GT(failures, 20);
}

TEST(GpuEngine, FitsItsLimitsToTheFreeMemory) {
  constexpr size_t kMiB = size_t{1} << 20;
  EXPECT_THROW(limits_within(191 * kMiB), EngineError);
  for (size_t free = 192 * kMiB; free < 5000 * kMiB; free += 7 * kMiB + 1) {
    const auto [streams, wave, key_cache_bytes] = limits_within(free);
    ASSERT_GE(streams, 1U);
    ASSERT_LT(
        streams * (wave.scratch_bytes + wave.most_scratch_bytes + 40 * kMiB) + key_cache_bytes,
        free);
    for (const Algorithm& algorithm : algorithms()) {
      const Routine& sign = algorithm.scheme->host_kernels.sign;
      ASSERT_LT(sign.scratch_for(1) + sign.key_bytes, wave.scratch_bytes);
    }
  }
  EXPECT_EQ(limits_within(5000 * kMiB).streams, GpuLimits().streams);
  EXPECT_EQ(limits_within(5000 * kMiB).wave.scratch_bytes, GpuLimits().wave.scratch_bytes);
}

TEST(GpuEngine, LowersItsLimitsToOneStreamAndNoCache) {
  std::vector<GpuLimits> steps = {GpuLimits()};
  while (const auto lower = limits_below(steps.back())) steps.push_back(*lower);
  ASSERT_EQ(steps.size(), 5U);
  EXPECT_EQ(steps[1].streams, 4U);
  EXPECT_EQ(steps[1].wave.most_scratch_bytes, 0U);
  EXPECT_EQ(steps.back().streams, 1U);
  EXPECT_EQ(steps.back().wave.scratch_bytes, size_t{24} << 20);
  EXPECT_EQ(steps.back().key_cache_bytes, 0U);
}

TEST(GpuEngine, RedoesABatchOnNewStreamsWhenMemoryLacks) {
  static std::vector<uint64_t> streams;
  streams.clear();
  const auto lacks_at_second_wave = [](Queue queue, const Wave& wave) {
    real_kernels().sign.run(queue, wave);
    for (uint32_t i = 0; i < wave.count; ++i) streams.push_back(wave.first_stream + i);
    if (streams.size() == 16) throw OutOfDeviceMemory("injected");
  };
  EngineContext context(1);
  Batch batch;
  fill(batch, 20);
  GpuEngine(context, std::make_unique<TamperedDevice>(lacks_at_second_wave),
            {2, {8, 1 << 20}, 1 << 20})
      .process(batch);
  EXPECT_TRUE(all_signed(batch));
  EXPECT_GE(streams.size(), 36U);
  EXPECT_EQ(std::set(streams.begin(), streams.end()).size(), streams.size());
}

// Has `room` bytes, of which `used` are taken.
class SmallDevice : public HostDevice {
 public:
  SmallDevice(size_t room, std::atomic<size_t>& used) : room_(room), used_(used) {}
  DeviceMemory allocate(size_t size) override {
    const std::scoped_lock lock(mutex_);
    if (used_ + size > room_) throw OutOfDeviceMemory("full");
    used_ += size;
    DeviceMemory memory = HostDevice::allocate(size);
    return {memory.release(), [this, size, release = memory.get_deleter()](uint8_t* released) {
              release(released);
              used_ -= size;
            }};
  }

 private:
  std::mutex mutex_;
  const size_t room_;
  std::atomic<size_t>& used_;
};

TEST(GpuEngine, ServesManyThreadsWithMemoryForOneStream) {
  EngineContext context(2);
  std::atomic<size_t> used = 0;
  GpuEngine engine(context, std::make_unique<SmallDevice>(20 << 20, used),
                   {8, {8, 1 << 20}, 1 << 20});
  std::array<std::future<bool>, 8> threads;
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      Batch batch;
      fill(batch, 50);
      engine.process(batch);
      return all_signed(batch);
    });
  }
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
}

TEST(GpuEngine, FreesItsMemoryWhenItsLeastLimitsDoNotFit) {
  EngineContext context(1);
  std::atomic<size_t> used = 0;
  GpuEngine engine(context, std::make_unique<SmallDevice>(12 << 20, used),
                   {8, {8, 1 << 20}, 1 << 20});
  Batch batch;
  fill(batch, 3);
  EXPECT_THROW(engine.process(batch), OutOfDeviceMemory);
  EXPECT_EQ(used, sizeof(ChaChaKey));
}

TEST(HardwareQueues, AreFewerOnlyForQuickAlgorithmsAndNeverAgainstTheUser) {
  constexpr const char* kVariable = "CUDA_DEVICE_MAX_CONNECTIONS";
  const auto queues_for = [&](const std::vector<const Algorithm*>& algorithms) {
    prepare_for(algorithms);
    const char* value = std::getenv(kVariable);
    std::string queues = value != nullptr ? value : "unset";
    unsetenv(kVariable);
    return queues;
  };
  setenv(kVariable, "5", 1);
  EXPECT_EQ(queues_for({&falcon()}), "5");
  EXPECT_EQ(queues_for({&falcon(), find_algorithm("ml-dsa-87")}), "2");
  EXPECT_EQ(queues_for({&falcon(), find_algorithm("slh-dsa-sha2-128s")}), "unset");
  EXPECT_EQ(queues_for({}), "unset");
}

}  // namespace
}  // namespace gpusign::test
