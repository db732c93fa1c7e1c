// The machinery around the kernels: retries, faults, the key cache, the pool and the choice of
// back end.
#include <gtest/gtest.h>

#include <future>
#include <set>

#include "gpu/cpu/host_device.h"
#include "gpu/cuda/gpu_engine.h"
#include "gpu/engine/forecast.h"
#include "tests/support/batches.h"

namespace gpusign::test {
namespace {

const Algorithm& falcon() { return *find_algorithm("falcon-512"); }
const Kernels& real_kernels() { return falcon().scheme->host_kernels; }

void fill(Batch& batch, size_t count) {
  static const KeyPair key = seeded_key(falcon(), 1);
  add_key(batch, falcon(), key.secret_key, 1);
  for (size_t i = 0; i < count; ++i) add_item(batch, 0, as_bytes("message"));
}

bool all_signed(const Batch& batch) {
  return std::all_of(batch.items.begin(), batch.items.end(),
                     [](const Item& item) { return item.status == Status::kOk; });
}

// The host's kernels, with another signing step.
class TamperedDevice : public HostDevice {
 public:
  explicit TamperedDevice(void (*sign)(Queue, const Wave&)) { kernels_.sign.run = sign; }
  const Kernels& kernels(const Scheme& /*scheme*/) override { return kernels_; }

 private:
  Kernels kernels_ = real_kernels();
};

void sign_through(void (*sign)(Queue, const Wave&), Batch& batch) {
  EngineContext context(1);
  GpuEngine(context, std::make_unique<TamperedDevice>(sign), {1, {8, 1 << 20}, 0}).process(batch);
}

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

TEST(KeyCache, StaysInItsBudgetAndReplacesTheLeastRecentlyUsed) {
  HostDevice device;
  KeyCache cache(device, 3 * 256);
  std::set<uint8_t*> places;
  const auto was_cached = [&](uint64_t tag) {
    const KeyCache::Lease lease = cache.acquire(tag, 256).value();
    places.insert(lease.memory);
    cache.publish(lease);
    cache.release(lease);
    return lease.ready;
  };
  std::string hits;
  for (const uint64_t tag : {1, 2, 3, 1, 4, 1, 3, 2, 4}) hits += was_cached(tag) ? 'y' : 'n';
  EXPECT_EQ(hits, "nnnynyynn");
  EXPECT_EQ(places.size(), 3U);
}

TEST(KeyCache, NeverSharesOrReplacesAKeyInTheMaking) {
  HostDevice device;
  KeyCache cache(device, 256);
  const KeyCache::Lease first = cache.acquire(1, 256).value();
  EXPECT_FALSE(cache.acquire(1, 256));
  EXPECT_FALSE(cache.acquire(2, 256));
  cache.release(first);
  EXPECT_FALSE(cache.acquire(1, 256).value().ready);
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

TEST(KeyHolder, KeepsReadyKeysUpToItsShareAndNoOthers) {
  HostDevice device;
  KeyCache cache(device, 2 * 256);
  KeyHolder holder(cache, 256);
  const auto has_room_for = [&](uint64_t tag, uint64_t other) {
    const auto first = cache.acquire(tag, 256);
    const auto second = cache.acquire(other, 256);
    for (const auto& lease : {first, second}) {
      if (lease) cache.release(*lease);
    }
    return first && second;
  };
  const auto expand = [&](uint64_t tag) {
    cache.publish(holder.acquire(tag, 256).value());
    holder.end_use();
  };
  expand(1);
  EXPECT_TRUE(has_room_for(8, 9));

  expand(1);
  EXPECT_TRUE(holder.acquire(1, 256).value().ready);
  holder.end_use();
  EXPECT_FALSE(has_room_for(8, 9));

  expand(2);
  EXPECT_TRUE(holder.acquire(2, 256).value().ready);
  holder.end_use();
  EXPECT_TRUE(has_room_for(8, 9));
}

TEST(WorkerPool, RunsEveryStepOfNestedLoopsOnce) {
  WorkerPool pool(4);
  std::vector<std::atomic<int>> visits(900);
  pool.for_each(30, [&](size_t i) { pool.for_each(30, [&](size_t j) { ++visits[30 * i + j]; }); });
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), 900);
}

TEST(WorkerPool, RethrowsAFailure) {
  WorkerPool pool(4);
  const auto body = [](size_t step) {
    if (step == 17) throw std::range_error("seventeen");
  };
  EXPECT_THROW(pool.for_each(100, body), std::range_error);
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
