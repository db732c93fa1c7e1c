#include "cli/bench/measure.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <future>

#include "gpu/api/stateful.h"

namespace gpusign {
namespace {

constexpr size_t kMessageBytes = 32;

// Calls step(thread) over and over on each thread. A step returns how many operations it did.
double median_rate(unsigned threads, const std::function<size_t(unsigned)>& step) {
  using Clock = std::chrono::steady_clock;
  const auto run = [&] {
    const auto start = Clock::now();
    std::vector<std::future<size_t>> counts;
    counts.reserve(threads);
    for (unsigned thread = 0; thread < threads; ++thread) {
      counts.push_back(std::async(std::launch::async, [&step, start, thread] {
        size_t count = 0;
        while (Clock::now() - start < std::chrono::milliseconds(200)) count += step(thread);
        return count;
      }));
    }
    size_t total = 0;
    for (auto& count : counts) total += count.get();
    return static_cast<double>(total) / std::chrono::duration<double>(Clock::now() - start).count();
  };
  run();
  std::array<double, 5> rates{};
  std::generate(rates.begin(), rates.end(), run);
  std::sort(rates.begin(), rates.end());
  return rates[rates.size() / 2];
}

KeyPair random_key(const Algorithm& algorithm) {
  std::array<uint8_t, kSeedBytes> seed{};
  system_random(seed);
  return generate_key_pair(algorithm, seed);
}

// One key keeps every thread busy, and a tall one for so long that it is timed just once.
double measure_tree_keygen(WorkerPool& pool, const Algorithm& algorithm) {
  const auto start = std::chrono::steady_clock::now();
  for (int keys = 1;; ++keys) {
    generate_tree_key(algorithm, pool);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (taken.count() >= 0.5) return keys / taken.count();
  }
}

void process_and_check(Engine& engine, Batch& batch) {
  engine.process(batch);
  if (!std::all_of(batch.items.begin(), batch.items.end(),
                   [](const Item& item) { return item.status == Status::kOk; })) {
    throw EngineError("the benchmark got a wrong result");
  }
}

Item& add_item(Batch& batch, const Workload& workload, std::span<const uint8_t> message) {
  // A batch that only prepares or checks the measured one has each key of the pool once.
  const bool shared =
      batch.operation != workload.operation && batch.keys.size() == workload.keys.size();
  if ((workload.distinct_keys && !shared) || batch.keys.empty()) {
    const KeyPair& pair = workload.keys[batch.keys.size() % workload.keys.size()];
    BatchKey& key = batch.keys.emplace_back();
    key.algorithm = &workload.algorithm;
    key.encoded = batch.operation == Operation::kSign ? batch.add(pair.secret_key)
                                                      : batch.add(pair.public_key);
    key.cache_id = workload.distinct_keys ? 0 : workload.cache_id;
  }
  Item& item = batch.items.emplace_back();
  item.key =
      static_cast<uint32_t>(batch.items.size() - 1) % static_cast<uint32_t>(batch.keys.size());
  item.message = batch.add(message);
  if (batch.operation == Operation::kSign && workload.algorithm.stateful()) {
    give_throwaway_leaf(batch, item);
  }
  return item;
}

void fill_for_signing(Batch& batch, const Workload& workload, size_t count) {
  std::vector<uint8_t> messages(count * kMessageBytes);
  system_random(messages);
  batch.operation = Operation::kSign;
  for (size_t at = 0; at < messages.size(); at += kMessageBytes) {
    add_item(batch, workload, std::span(messages).subspan(at, kMessageBytes));
  }
}

void fill_for_verifying(Batch& batch, const Workload& workload, const Batch& source, size_t count) {
  batch.operation = Operation::kVerify;
  for (size_t i = 0; i < count; ++i) {
    const Item& item = source.items[i % source.items.size()];
    add_item(batch, workload, source.input_at(item.message)).signature =
        batch.add(source.output_at(item.signature));
  }
}

void renew_messages(Batch& batch) {
  for (const Item& item : batch.items) {
    uint8_t* counter = batch.input_at(item.message).data();
    store_aligned(counter, load_aligned<uint64_t>(counter) + 1);
  }
}

}  // namespace

double measure_engine(Engine& engine, Engine& checker, const Workload& workload) {
  const bool signing = workload.operation == Operation::kSign;
  std::deque<Batch> batches(workload.batches_in_flight);
  for (Batch& batch : batches) {
    if (signing) {
      fill_for_signing(batch, workload, workload.batch_size);
      continue;
    }
    // Whole rounds of the keys, so that a signature that is repeated meets its key again.
    const size_t keys = workload.distinct_keys ? workload.keys.size() : 1;
    Batch source;
    fill_for_signing(
        source, workload,
        std::min(workload.batch_size, (workload.most_to_sign + keys - 1) / keys * keys));
    process_and_check(engine, source);
    fill_for_verifying(batch, workload, source, workload.batch_size);
  }

  const double rate = median_rate(workload.batches_in_flight, [&](unsigned thread) {
    if (signing) renew_messages(batches[thread]);
    process_and_check(engine, batches[thread]);
    return workload.batch_size;
  });

  if (signing) {
    for (const Batch& batch : batches) {
      Batch sample;
      fill_for_verifying(sample, workload, batch, std::min<size_t>(workload.batch_size, 256));
      process_and_check(checker, sample);
    }
  }
  return rate;
}

double measure_keygen(WorkerPool& pool, const Algorithm& algorithm) {
  if (algorithm.stateful()) return measure_tree_keygen(pool, algorithm);
  return median_rate(pool.threads(), [&](unsigned /*thread*/) {
    random_key(algorithm);
    return size_t{1};
  });
}

std::vector<KeyPair> random_keys(WorkerPool& pool, const Algorithm& algorithm, size_t count) {
  std::vector<KeyPair> keys(count);
  pool.for_each(count, [&](size_t i) { keys[i] = random_key(algorithm); });
  return keys;
}

}  // namespace gpusign
