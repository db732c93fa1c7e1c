// Signs through the CPU engine with the keys and the run's secret marked as undefined, so that
// Valgrind reports each branch or address that depends on them before they are made public.
//
// Usage: valgrind taint_check SET ALGORITHM...
//        valgrind taint_check SET (--leak-key | --leak-coins) ALGORITHM
#include <valgrind/memcheck.h>

#include <iostream>
#include <set>

#include "gpu/api/engine.h"
#include "gpu/kernel/scheme.h"
#include "gpu/math/gaussian.h"
#include "tests/support/batches.h"

namespace gpusign::test {
namespace {

std::set<std::string_view> reasons;
int ties = 0;

void hear(const void* bytes, size_t size, const char* reason) {
  VALGRIND_MAKE_MEM_DEFINED(bytes, size);
  reasons.insert(reason);
  if (reason == std::string_view(gaussian::kWhyNear) && size == sizeof(bool)) {
    ties += *static_cast<const bool*>(bytes) ? 1 : 0;
  }
}

// All of a secret key but what it repeats from its public key, or hashes from that.
void taint_key(const Algorithm& algorithm, std::span<uint8_t> key) {
  const auto family = [&](std::string_view name) { return algorithm.name.starts_with(name); };
  const auto spare = [](Bytes part) { VALGRIND_MAKE_MEM_DEFINED(part.data(), part.size()); };
  VALGRIND_MAKE_MEM_UNDEFINED(key.data(), key.size());
  if (family("ml-dsa") || family("dilithium")) {
    spare(key.first(32));                                // ρ
    spare(key.subspan(64, family("ml-dsa") ? 64 : 32));  // tr
  }
  if (family("slh-dsa")) spare(key.last(algorithm.public_key_bytes));
  if (family("xmss")) spare(key.first(algorithm.public_key_bytes));
  if (family("hawk")) spare(key.last(algorithm.public_key_bytes < 2048 ? 32 : 64));
}

// The controls: a signer that goes on to leak its expanded key, or its randomness.
using Run = decltype(Routine::run);
Routine sound_signer;
std::array<volatile uint8_t, 256> sink;

void branch_on_key(Queue queue, const Wave& wave) {
  sound_signer.run(queue, wave);
  if (static_cast<const uint8_t*>(wave.tasks[0].key)[sound_signer.key_bytes / 2] < 128) sink[0] = 1;
}

void index_by_coins(Queue queue, const Wave& wave) {
  sound_signer.run(queue, wave);
  sink[StreamCoins(wave.secret, wave.first_stream).block(1, 0)[0] % sink.size()] = 1;
}

// Hawk gets its public key with the NTRU solver, which is not constant-time. It is left out.
std::vector<uint8_t> known_public_key;

void give_known_public_key(Bytes /*secret_key*/, std::span<uint8_t> out) {
  std::ranges::copy(known_public_key, out.begin());
}

// Short messages, then one that the host digests. A fast scheme gets full and spare lanes.
void sign_tainted(const Algorithm& algorithm, const KeyPair& pair, bool deterministic) {
  // Under these falcon-512 and mitaka-512 meet a tie, as one trial in 250,000 does.
  ChaChaKey secret = {algorithm.name.starts_with("falcon") ? 29U : 20U};
  VALGRIND_MAKE_MEM_UNDEFINED(secret.data(), sizeof secret);
  EngineContext context(1, secret);
  Batch batch;
  batch.deterministic = deterministic;
  const uint32_t key = add_key(batch, algorithm, pair.secret_key);
  batch.keys[key].wants_public_key = true;
  const int short_messages = algorithm.scheme->cpu_sign_seconds < 1e-3 ? 4 : 0;
  for (int i = 0; i < short_messages + (deterministic ? 0 : 1); ++i) {
    add_item(batch, key, ByteString(i + 1, 'm'));
  }
  if (deterministic || !algorithm.features.deterministic) add_item(batch, key, ByteString(20000));
  taint_key(algorithm, batch.input_at(batch.keys[key].encoded));

  make_cpu_engine(context)->process(batch);

  for (const Item& item : batch.items) {
    if (item.status != Status::kOk) throw EngineError("an item was not signed");
    const Bytes signature = batch.output_at(item.signature);
    VALGRIND_CHECK_MEM_IS_DEFINED(signature.data(), signature.size());
  }
  if (!std::ranges::equal(batch.output_at(batch.keys[key].public_key), pair.public_key)) {
    throw EngineError("the public key is wrong");
  }
}

void check(std::string_view name, Run leaky_signer) {
  const Algorithm* found = find_algorithm(name);
  if (found == nullptr) throw EngineError("unknown algorithm " + std::string(name));
  const KeyPair pair = seeded_key(*found, 1);

  Algorithm algorithm = *found;
  Scheme scheme = *found->scheme;
  algorithm.scheme = &scheme;
  known_public_key = pair.public_key;
  if (scheme.recover_public_key != nullptr) scheme.recover_public_key = give_known_public_key;
  if (leaky_signer != nullptr) {
    scheme.host_kernels = scheme.cpu_kernels();
    scheme.vector_kernels = {};
    sound_signer = scheme.host_kernels.sign;
    scheme.host_kernels.sign.run = leaky_signer;
  }

  ties = 0;
  sign_tainted(algorithm, pair, false);
  if (algorithm.features.deterministic) sign_tainted(algorithm, pair, true);
  std::cout << name << ": signed" << (ties != 0 ? ", with a tie\n" : "\n");
}

void run(std::span<char*> arguments) {
  if (RUNNING_ON_VALGRIND == 0) throw EngineError("this checks nothing without Valgrind");
  const auto* set = std::ranges::find(kInstructionSets, arguments.empty() ? "" : arguments[0],
                                      [](InstructionSet each) { return name_of(each); });
  if (set == kInstructionSets.end()) throw EngineError("name an instruction set first");
  force_instruction_set(*set);
  on_made_public = hear;
  Run leaky_signer = nullptr;
  for (const std::string_view argument : arguments.subspan(1)) {
    if (argument == "--leak-key") {
      leaky_signer = branch_on_key;
    } else if (argument == "--leak-coins") {
      leaky_signer = index_by_coins;
    } else {
      check(argument, leaky_signer);
    }
  }
  for (const std::string_view reason : reasons) std::cout << "public: " << reason << '\n';
}

}  // namespace
}  // namespace gpusign::test

int main(int argc, char** argv) {
  try {
    gpusign::test::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "taint_check: " << error.what() << '\n';
    return 2;
  }
}
