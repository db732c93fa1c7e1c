// Known answers, through the same engines and kernels that do real work.
#include <algorithm>
#include <numeric>

#include "cli/commands/commands.h"
#include "cli/output/output_file.h"
#include "cli/terminal/diagnostics.h"
#include "formats/text/encoding.h"
#include "gpu/api/stateful.h"
#include "gpu/math/keccak.h"

namespace gpusign {
namespace {

// SHAKE256 of a seeded public key and its signatures under a fixed run secret. Every back end must
// give these same bytes.
constexpr auto kAnswers = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"falcon-512", "ca2042c4c0ae52c6cd7c16e80dd56c85"},
    {"falcon-1024", "a444aeef87f85162c36d5bb9b6aa06ff"},
    {"falcon-padded-512", "b6f365e40e830130c92cd6512f142203"},
    {"falcon-padded-1024", "7d521ad54d1acf15b721519de2dcae6f"},
    {"ml-dsa-44", "9a8e5a57353cf71518e7970d2faf46b1"},
    {"ml-dsa-65", "21583119118cab963fad4cba5bb131d3"},
    {"ml-dsa-87", "ceab723ddcbb6aed4f25d98253921ec0"},
    {"dilithium2", "959a3e5e3d3a4659eaa218a4cf872e86"},
    {"dilithium3", "b1851d1c8241b3743bc91b56e4b18387"},
    {"dilithium5", "60c52f80d5c66ec22cbd5d7b61558469"},
    {"xmss-sha2_10_256", "843de0ac1f8fd5ef2babb57b3fe01eb9"},
    {"xmss-sha2_16_256", "395a6dfdeba61a94b1aebb62f61c62db"},
    {"mitaka-512", "ea58dcf601d61e3766110539643cb620"},
    {"mitaka-1024", "3b1f700f95f389761b210295b32aa016"},
    {"antrag-512", "b41be8b5a4e10fdd9fcc24959a89523d"},
    {"antrag-1024", "e7f737c4d5930111007e238a985be3b5"},
    {"hawk-512", "2f8060dd5e3e66622df4ecd47b39994c"},
    {"hawk-1024", "964396a6f6945cbd902449173540aaab"},
    {"slh-dsa-sha2-128s", "a880666bdd33e4f69c1e18c1655a1a2f"},
    {"slh-dsa-sha2-128f", "d88480b74e53f13781201580cb2501d9"},
    {"slh-dsa-sha2-192s", "5d501940d95211986f2dc0f98f047b23"},
    {"slh-dsa-sha2-192f", "a0f3878ced815a6bcf2471c23892b911"},
    {"slh-dsa-sha2-256s", "e188d054045dfb4592a45ace00106da2"},
    {"slh-dsa-sha2-256f", "a728d02fcee6aaa419ad6e7c1ae94310"},
    {"slh-dsa-shake-128s", "39abca971c2fdcccc9e038568d09658d"},
    {"slh-dsa-shake-128f", "4fbbe2e6c25924f92ce606ea3215e194"},
    {"slh-dsa-shake-192s", "827c0d4c781f4bd57df70d8cbb7ae90b"},
    {"slh-dsa-shake-192f", "e36c9c582bd374c09c7e7b9ea381e1a6"},
    {"slh-dsa-shake-256s", "2c66019749b2e8ac45170469db1c9e88"},
    {"slh-dsa-shake-256f", "2d0e67fbf7e210a55776bff32903491e"},
});

// Around the ends of hash blocks, and long enough to be hashed on the host.
constexpr std::array<size_t, 13> kMessageSizes = {0,  1,  7,   8,   32,   33,   95,
                                                  96, 97, 231, 232, 5000, 70000};

// One SLH-DSA signature takes thousands of hashes, or with an 's' set millions.
std::span<const size_t> message_sizes(const Algorithm& algorithm) {
  if (algorithm.family != SchemeFamily::kSlhDsa) return kMessageSizes;
  return std::span(kMessageSizes).last(algorithm.name.ends_with('s') ? 1 : 2);
}

void start_batch(Batch& batch, Operation operation, const Algorithm& algorithm, Bytes key) {
  batch.operation = operation;
  batch.keys.emplace_back().algorithm = &algorithm;
  batch.keys.back().encoded = batch.add(key);
}

// The seeds are public, and these keys sign nothing else. A stateful key gets its whole tree only
// if that is quick.
TreeKey known_key(const Algorithm& algorithm, WorkerPool& pool) {
  std::array<uint8_t, kTreeSeedBytes> seeds{};
  std::iota(seeds.begin(), seeds.end(), uint8_t{0});
  if (algorithm.stateful() && algorithm.leaves() <= 1024) {
    return generate_tree_key(algorithm, seeds, pool);
  }
  return {generate_key_pair(algorithm, std::span(seeds).first<kSeedBytes>()), {}};
}

bool signs_known_answer(Engine& engine, const Algorithm& algorithm, const KeyPair& key,
                        const KeyTree& tree, Batch& batch) {
  start_batch(batch, Operation::kSign, algorithm, key.secret_key);
  for (const size_t size : message_sizes(algorithm)) {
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

  Shake256 hash;
  hash.absorb(key.public_key);
  for (const Item& item : batch.items) {
    if (item.status != Status::kOk) return false;
    hash.absorb(batch.output_at(item.signature));
  }
  std::array<uint8_t, 16> digest{};
  hash.squeeze(digest);
  const std::string answer = to_hex(digest);
  if (std::find(kAnswers.begin(), kAnswers.end(),
                std::pair(algorithm.name, std::string_view(answer))) != kAnswers.end()) {
    return true;
  }
  say(std::string(algorithm.name) + ": unexpected answer " + answer);
  return false;
}

// Each signature as it is, then with one bit changed.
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
    batch.input_at(item.signature)[item.message.size % item.signature.size] ^= 0x10;
    batch.items.push_back(item);
  }
  engine.process(batch);
  for (size_t i = 0; i < batch.items.size(); ++i) {
    if (batch.items[i].status != (i % 2 == 0 ? Status::kOk : Status::kBadSignature)) return false;
  }
  return true;
}

// The answers depend on the run's secret and on its first streams, so each gets a run of its own.
bool passes(const EngineFactory& start, const Algorithm& algorithm) {
  EngineContext context(1, ChaChaKey{1, 2, 3, 4, 5, 6, 7, 8});
  const std::unique_ptr<Engine> engine = start(context);
  const auto [key, tree] = known_key(algorithm, context.pool);
  Batch signatures;
  return signs_known_answer(*engine, algorithm, key, tree, signatures) &&
         tells_good_from_bad(*engine, algorithm, key, signatures);
}

// A fleet would give the one batch to its first card.
bool passes_on_each(const Cards& cards, const Algorithm& algorithm) {
  return std::ranges::all_of(cards.numbers(), [&](int card) {
    const auto start = [card](EngineContext& context) {
      return make_gpu_engine(context, {{card}});
    };
    return passes(start, algorithm);
  });
}

Exit run_selftest(const EngineOptions& options, const Context& /*context*/) {
  bool all_passed = true;
  EngineContext probing(1);
  for (const OpenBackend& present : open_backends(options, probing)) {
    for (const Algorithm& algorithm : algorithms()) {
      const bool passed = present.backend == Backend::kCpu
                              ? passes(make_cpu_engine, algorithm)
                              : passes_on_each(options.cards, algorithm);
      print(std::string(passed ? "ok      " : "FAILED  ") + std::string(name_of(present.backend)) +
            "  " + std::string(algorithm.name) + "\n");
      all_passed &= passed;
    }
  }
  if (!all_passed) say("the self-test failed; do not sign with this build on this machine");
  return all_passed ? Exit::kOk : Exit::kSystem;
}

}  // namespace

void add_selftest(Command root) {
  auto [command, options] = root.add("selftest", "Check known answers on each back end",
                                     "gpusign selftest", run_selftest);
  command.backend("Default: auto, which is each one present", options);
}

}  // namespace gpusign
