// The known-answer test. Under a fixed run secret, every back end must sign with the same bytes.
#include <algorithm>
#include <iomanip>
#include <map>
#include <mutex>
#include <numeric>
#include <sstream>

#include "gpu/api/engine.h"
#include "gpu/api/stateful.h"
#include "gpu/math/keccak.h"
#include "gpu/schemes/composite/keys.h"

namespace gpusign {
namespace {

void start_batch(Batch& batch, Operation operation, const Algorithm& algorithm,
                 std::span<const uint8_t> key) {
  batch.operation = operation;
  batch.keys.emplace_back().algorithm = &algorithm;
  batch.keys.back().encoded = batch.add(key);
}

// An RSA key takes seconds to make, so sets with the same kind of classical key share one.
KeyPair composite_key(const Algorithm& algorithm, std::span<const uint8_t, kSeedBytes> seed) {
  static std::mutex mutex;
  static std::map<const classical::KeyKind*, SecretBytes> made;
  const std::scoped_lock lock(mutex);
  SecretBytes& secret_key = made[algorithm.composite->classical];
  if (secret_key.empty()) secret_key = composite::generate_secret_key(*algorithm.composite, seed);
  return {derive_public_key(algorithm, secret_key).value_or(std::vector<uint8_t>()), secret_key};
}

// The key of the test. Its seeds are public, and it signs nothing else. A stateful key gets its
// whole tree only if that is quick.
TreeKey known_key(const Algorithm& algorithm, WorkerPool& pool) {
  std::array<uint8_t, kTreeSeedBytes> seeds{};
  std::iota(seeds.begin(), seeds.end(), uint8_t{0});
  if (algorithm.stateful() && algorithm.leaves() <= 1024) {
    return generate_tree_key(algorithm, seeds, pool);
  }
  const auto make = algorithm.composite != nullptr ? composite_key : generate_key_pair;
  return {make(algorithm, std::span(seeds).first<kSeedBytes>()), {}};
}

// Signs the test's messages into `batch`. True if each got a signature.
bool sign_messages(Engine& engine, const Algorithm& algorithm, const KeyPair& key,
                   const KeyTree& tree, Batch& batch) {
  start_batch(batch, Operation::kSign, algorithm, key.secret_key);
  for (const size_t size : algorithm.known_answer.message_sizes) {
    std::vector<uint8_t> message(size);
    std::iota(message.begin(), message.end(), static_cast<uint8_t>(size));
    Item& item = batch.items.emplace_back();
    item.message = batch.add(message);
    if (!tree.empty()) {
      give_leaf(batch, item, tree, static_cast<uint32_t>(size % algorithm.leaves()));
    } else if (algorithm.stateful()) {
      give_throwaway_leaf(batch, item);
    }
  }
  engine.process(batch);
  return std::ranges::all_of(batch.items,
                             [](const Item& item) { return item.status == Status::kOk; });
}

// The value to compare with KnownAnswer::digest. It leaves out a composite's classical half.
std::string digest_of(const Algorithm& algorithm, const KeyPair& key, const Batch& batch) {
  const Algorithm& known =
      algorithm.composite != nullptr ? algorithm.composite->ml_dsa() : algorithm;
  Shake256 hash;
  hash.absorb(std::span(key.public_key).first(known.public_key_bytes));
  for (const Item& item : batch.items) {
    const std::span<const uint8_t> signature = batch.output_at(item.signature);
    hash.absorb(signature.first(std::min(signature.size(), known.signature_bytes)));
  }
  std::array<uint8_t, 16> digest{};
  hash.squeeze(digest);
  std::ostringstream hex;
  for (const int byte : digest) hex << std::hex << std::setfill('0') << std::setw(2) << byte;
  return hex.str();
}

// Verifies each signature of `source` as it is, then with one bit changed near either end.
bool tells_good_from_bad(Engine& engine, const Algorithm& algorithm, const KeyPair& key,
                         const Batch& source) {
  Batch batch;
  start_batch(batch, Operation::kVerify, algorithm, key.public_key);
  for (const Item& original : source.items) {
    Item item;
    item.message = batch.add(source.input_at(original.message));
    item.signature = batch.add(source.output_at(original.signature));
    batch.items.push_back(item);
    item.signature = batch.add(source.output_at(original.signature));
    const uint32_t offset = item.message.size % item.signature.size;
    batch.input_at(item.signature)[offset % 2 == 0 ? offset : item.signature.size - offset] ^= 0x10;
    batch.items.push_back(item);
  }
  engine.process(batch);
  for (size_t i = 0; i < batch.items.size(); ++i) {
    if (batch.items[i].status != (i % 2 == 0 ? Status::kOk : Status::kBadSignature)) return false;
  }
  return true;
}

// The test on one engine. An answer depends on the run's secret and on its first streams, so each
// gets a context of its own.
SelfTestResult test_on(const EngineFactory& start, const Algorithm& algorithm) {
  EngineContext context(1, ChaChaKey{1, 2, 3, 4, 5, 6, 7, 8});
  const std::unique_ptr<Engine> engine = start(context);
  const auto [key, tree] = known_key(algorithm, context.pool);
  Batch signatures;
  if (!sign_messages(*engine, algorithm, key, tree, signatures)) return {};
  const std::string answer = digest_of(algorithm, key, signatures);
  if (answer != algorithm.known_answer.digest) return {false, answer};
  return {tells_good_from_bad(*engine, algorithm, key, signatures), {}};
}

}  // namespace

SelfTestResult self_test(const Algorithm& algorithm, Backend backend, const Cards& cards) {
  if (backend == Backend::kCpu) return test_on(make_cpu_engine, algorithm);
  // Each card gets an engine of its own, since a fleet would give the one batch to its first card.
  for (const int card : cards.numbers()) {
    const auto start = [card](EngineContext& context) {
      return make_gpu_engine(context, {{card}});
    };
    if (SelfTestResult result = test_on(start, algorithm); !result.passed) return result;
  }
  return {true, {}};
}

}  // namespace gpusign
