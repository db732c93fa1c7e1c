// The pipeline against an engine that delays, reorders and fails.
#include "cli/job/pipeline.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <thread>

#include "cli/records/fields.h"
#include "cli/records/record_batch.h"
#include "cli/records/record_worker.h"

namespace gpusign {
namespace {

constexpr unsigned kWorkers = 4;

std::string numbered_records(size_t first, size_t count, size_t padding = 0) {
  const std::string pad(padding, 'x');
  std::string text;
  for (size_t id = first; id < first + count; ++id) {
    text += R"({"id":)" + std::to_string(id) + R"(,"msg":")" + pad + "\"}\n";
  }
  return text;
}

// Writes each record's id beside the number that the pipeline gave it.
class NumberingHandler : public Handler {
 public:
  explicit NumberingHandler(size_t growth) : growth_(growth) {}

  size_t prepare(PendingRecord& /*entry*/, BatchBuilder& batch) override {
    batch.items.emplace_back();
    return growth_;
  }

  void conclude(PendingRecord& entry, const BatchBuilder& /*batch*/) override {
    if (entry.items.front().status != Status::kOk) entry.fail(Reason::kBadSignature);
  }

  void render(const PendingRecord& entry, const BatchBuilder& /*batch*/, Page& page) override {
    page.count(entry);
    if (entry.damaged) return;
    const std::string number = std::to_string(entry.number);
    page.writer.add(std::array{*find_member(entry.members, Field::kId),
                               Member{Field::kOther, false, R"("n")", number}});
  }

 private:
  size_t growth_;
};

std::string numbering_of(size_t count) {
  std::string text;
  for (size_t n = 1; n <= count; ++n) {
    text += R"({"id":)" + std::to_string(n) + R"(,"n":)" + std::to_string(n) + "}\n";
  }
  return text;
}

class FakeEngine : public Engine {
 public:
  Backend process(Batch& batch) override {
    std::unique_lock lock(mutex);
    const size_t call = calls++;
    threads.insert(std::this_thread::get_id());
    largest_batch = std::max(largest_batch, batch.items.size());
    if (call == 0) first_guess = batch.items.size() + batch.items_to_follow;
    called.notify_all();
    if (hook) hook(call, lock);
    for (Item& item : batch.items) item.status = Status::kOk;
    return call % 2 == 0 ? Backend::kCpu : Backend::kGpu;
  }

  std::function<void(size_t call, std::unique_lock<std::mutex>&)> hook;
  std::mutex mutex;
  std::condition_variable called;
  size_t calls = 0;
  size_t largest_batch = 0;
  uint64_t first_guess = 0;
  std::set<std::thread::id> threads;
};

// What reached the output.
struct Collected {
  std::string text;
  std::atomic<size_t> blocks{0};
  size_t failing_block = SIZE_MAX;
  UnfinishedWrite rest;
};

class Collector : public BlockOutput {
 public:
  Collector(Job& job, Collected& into) : BlockOutput(job.outputs.main(), job.format), into_(into) {}

  UnfinishedWrite write(const Block& block, bool may_defer) override {
    if (into_.blocks == into_.failing_block) throw std::runtime_error("disk full");
    into_.text += block.bytes;
    ++into_.blocks;
    if (!may_defer && into_.rest) into_.rest();
    return may_defer ? into_.rest : nullptr;
  }

 private:
  Collected& into_;
};

// A job owns its engine, and the test must outlive both.
class Borrowed : public Engine {
 public:
  explicit Borrowed(Engine& engine) : engine_(engine) {}
  Backend process(Batch& batch) override { return engine_.process(batch); }

 private:
  Engine& engine_;
};

class PipelineTest : public testing::Test {
 protected:
  ~PipelineTest() override {
    for (const std::string& file : files_) unlink(file.c_str());
  }

  std::string add_file(const std::string& content) {
    files_.push_back(testing::TempDir() + "pipeline-" + std::to_string(getpid()) + '-' +
                     std::to_string(files_.size()));
    std::ofstream(files_.back()) << content;
    return paths_.emplace_back(files_.back());
  }

  // A pipe that holds `content` and never ends.
  void add_stalled_pipe(const std::string& content) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    pipe_ends_.emplace_back(ends[0]);
    pipe_ends_.emplace_back(ends[1]);
    ASSERT_EQ(write_fully(ends[1], content), 0);
    paths_.push_back("/dev/fd/" + std::to_string(ends[0]));
  }

  Tally run(size_t growth = 0, unsigned workers = kWorkers) {
    JobOptions options;
    options.backend = BackendChoice::kCpu;
    options.threads = workers;
    options.quiet = true;
    const Keyring keyring(testing::TempDir() + "no-keyring");
    Job job({"test", JobKind::kRecords, "numbered"}, options, keyring, check_inputs(paths_));
    job.engine.start(std::make_unique<Borrowed>(engine_));
    job.destination = std::make_unique<Collector>(job, output_);
    run_records(job, job.inputs, [=] { return std::make_unique<NumberingHandler>(growth); });
    return job.summary.tally;
  }

  void delay_unevenly() {
    engine_.hook = [](size_t call, std::unique_lock<std::mutex>& lock) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::microseconds(call * 7919 % 3000));
    };
  }

  void fail_call(size_t failing) {
    engine_.hook = [=](size_t call, std::unique_lock<std::mutex>& /*lock*/) {
      if (call == failing) throw EngineError("the card fell off the bus");
    };
  }

  FakeEngine engine_;
  Collected output_;

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> files_;
  std::vector<Descriptor> pipe_ends_;
};

// With this much growth a record, a batch is at most 128 records, so small inputs make many.
constexpr size_t kLargeGrowth = kMaxBatchBytes / 128;

TEST_F(PipelineTest, KeepsOrderAndNumbersAcrossInputsUnderUnevenDelays) {
  add_file(numbered_records(1, 9000));
  add_file("");
  add_file(numbered_records(9001, 1));
  add_file(numbered_records(9002, 5999));
  delay_unevenly();
  const Tally tally = run(kLargeGrowth);
  EXPECT_TRUE(output_.text == numbering_of(15000));
  EXPECT_EQ(tally.count(Verdict::kValid), 15000U);
  EXPECT_TRUE(tally.used_cpu && tally.used_gpu);
  EXPECT_EQ(engine_.largest_batch, 128U);
}

TEST_F(PipelineTest, LaterBatchesOvertakeAStuckOneButOnlyOneForEachWorker) {
  add_file(numbered_records(1, 200000));
  size_t calls_while_stuck = 0;
  size_t blocks_while_stuck = 0;
  engine_.hook = [&](size_t call, std::unique_lock<std::mutex>& lock) {
    if (call != 0) return;
    engine_.called.wait(lock, [&] { return engine_.calls >= kWorkers; });
    // Time for a pipeline with no bound to show it. A sound one passes however long this takes.
    engine_.called.wait_for(lock, std::chrono::milliseconds(100),
                            [&] { return engine_.calls > 2 * kWorkers; });
    calls_while_stuck = engine_.calls;
    blocks_while_stuck = output_.blocks;
  };
  run();
  // The stuck batch need not be the input's first, and the workers of earlier ones move on.
  EXPECT_LT(blocks_while_stuck, kWorkers);
  EXPECT_LE(calls_while_stuck, blocks_while_stuck + kWorkers);
  EXPECT_GT(engine_.calls, 2 * kWorkers);
  EXPECT_LE(engine_.threads.size(), kWorkers);
  EXPECT_LE(engine_.largest_batch, kMaxBatchRecords);
  EXPECT_TRUE(output_.text == numbering_of(200000));
}

TEST_F(PipelineTest, OneRecordIsHandledByTheCallerAlone) {
  add_file(numbered_records(1, 1));
  const auto count_threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = count_threads();
  engine_.hook = [&](size_t, std::unique_lock<std::mutex>&) { EXPECT_LE(count_threads(), before); };
  run();
  EXPECT_EQ(engine_.threads, std::set{std::this_thread::get_id()});
  EXPECT_EQ(output_.text, numbering_of(1));
}

TEST_F(PipelineTest, TellsTheEngineHowLongTheWholeJobIs) {
  add_file(numbered_records(10000, 20000, 100));
  add_file(numbered_records(30000, 20000, 100));
  run();
  EXPECT_NEAR(static_cast<double>(engine_.first_guess), 40000, 4000);
}

TEST_F(PipelineTest, AHugeRecordKeepsItsPlace) {
  add_file(numbered_records(1, 5000) + numbered_records(5001, 1, 2 * kMaxBatchBytes) +
           numbered_records(5002, 4999));
  delay_unevenly();
  run();
  EXPECT_TRUE(output_.text == numbering_of(10000));
}

TEST_F(PipelineTest, ShowsTheFirstErrorsInOrderWithTheLinesOfTheirOwnInput) {
  add_file(numbered_records(1, 5000));
  std::string content;
  for (size_t i = 0; i < 30; ++i) content += numbered_records(1, 998) + "\n{\"id\":1,\"id\":2}\n";
  const std::string path = add_file(content);
  delay_unevenly();
  testing::internal::CaptureStderr();
  const Tally tally = run(kLargeGrowth);
  std::istringstream shown(testing::internal::GetCapturedStderr());
  std::vector<std::string> errors;
  for (std::string line; std::getline(shown, line);) errors.push_back(line);
  EXPECT_EQ(tally.count(Verdict::kError), 30U);
  ASSERT_EQ(errors.size(), kMaxErrorsShown);
  for (size_t i = 0; i < kMaxErrorsShown; ++i) {
    const std::string place = "gpusign: " + path + ':' + std::to_string(1000 * (i + 1)) + ": ";
    EXPECT_EQ(errors[i].substr(0, place.size()), place);
  }
}

TEST_F(PipelineTest, AnEngineFailureLeavesOnlyAPrefixOfTheOutput) {
  add_file(numbered_records(1, 10000));
  const std::string whole = numbering_of(10000);
  for (size_t failing = 0; failing < 60; failing += 3) {
    engine_.calls = 0;
    output_.text.clear();
    fail_call(failing);
    EXPECT_THROW(run(kLargeGrowth), EngineError);
    EXPECT_LT(output_.text.size(), whole.size());
    EXPECT_TRUE(whole.starts_with(output_.text));
  }
}

TEST_F(PipelineTest, AWriteFailureStopsTheWork) {
  add_file(numbered_records(1, 100000));
  output_.failing_block = 30;
  try {
    run(kLargeGrowth);
    FAIL() << "the failure was lost";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "disk full");
  }
  EXPECT_LE(engine_.calls, output_.failing_block + kWorkers);
}

TEST_F(PipelineTest, FinishesEachWriteAndHeedsItsFailure) {
  add_file(numbered_records(1, 5000));
  std::atomic<size_t> finished{0};
  output_.rest = [&] { ++finished; };
  run(kLargeGrowth, 8);  // With fewer workers no write is put off.
  EXPECT_EQ(finished, output_.blocks);

  output_.rest = [] { throw std::runtime_error("disk full"); };
  EXPECT_THROW(run(kLargeGrowth, 8), std::runtime_error);
}

TEST_F(PipelineTest, AFailureEndsTheWaitForAStalledPipe) {
  add_file(numbered_records(1, 1));
  add_stalled_pipe(numbered_records(2, 10));
  engine_.hook = [](size_t call, std::unique_lock<std::mutex>& /*lock*/) {
    if (call == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Another worker starts to wait.
    throw EngineError("the card fell off the bus");
  };
  EXPECT_THROW(run(), EngineError);
}

TEST_F(PipelineTest, AFailureIsNotHeldUpByALaterInputThatNeverBegins) {
  add_file(numbered_records(1, 3000));
  add_stalled_pipe("");
  engine_.hook = [](size_t call, std::unique_lock<std::mutex>& lock) {
    if (call != 0) return;
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Others reach the second input.
    throw EngineError("the card fell off the bus");
  };
  EXPECT_THROW(run(), EngineError);
}

}  // namespace
}  // namespace gpusign
