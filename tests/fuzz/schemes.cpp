// Every scheme's decoders, on each instruction set of this machine. An input is an algorithm's
// number and a list of edits to a sound key and signature, since no fuzzer would find those itself.
#include <algorithm>
#include <map>

#include "gpu/cpu/cpu_engine.h"
#include "gpu/cpu/host_device.h"
#include "gpu/kernel/scheme.h"
#include "tests/fuzz/targets.h"
#include "tests/support/batches.h"

namespace gpusign::fuzz {
namespace {

using test::ByteString;

constexpr std::array<uint8_t, 8> kMessage = {'a', ' ', 'r', 'e', 'c', 'o', 'r', 'd'};

// Zero once the input has run out.
size_t take_number(std::string_view& input, size_t bytes) {
  size_t number = 0;
  for (; bytes > 0 && !input.empty(); --bytes, input.remove_prefix(1)) {
    number = number << 8 | static_cast<uint8_t>(input.front());
  }
  return number;
}

const Algorithm& take_algorithm(std::string_view& input) {
  return algorithms()[take_number(input, 1) % algorithms().size()];
}

// An edit is a kind, a place, a count and a byte. Runs of one byte make the extreme coefficients.
void apply_edits(std::string_view edits, ByteString& bytes) {
  while (!edits.empty()) {
    const size_t kind = take_number(edits, 1) % 4;
    const auto place = bytes.begin() + static_cast<ptrdiff_t>(take_number(edits, 2) % bytes.size());
    const size_t count = take_number(edits, 1);
    const auto byte = static_cast<uint8_t>(take_number(edits, 1));
    const size_t room = bytes.end() - place;
    if (kind == 0) *place ^= byte;
    if (kind == 1) std::fill_n(place, std::min(count, room), byte);
    if (kind == 2) std::fill_n(place, std::min(count * count, room), byte);
    if (kind == 3) std::rotate(place, place + static_cast<ptrdiff_t>(count % room), bytes.end());
  }
}

Engine& engine() {
  static EngineContext context(1, ChaChaKey{});
  static CpuEngine cpu(context);
  return cpu;
}

// Empty if the key is refused.
ByteString sign(const Algorithm& algorithm, Bytes secret_key) {
  Batch batch;
  test::add_item(batch, test::add_key(batch, algorithm, secret_key), kMessage);
  engine().process(batch);
  return test::signature_of(batch, 0);
}

Status verify(const Algorithm& algorithm, Bytes public_key, Bytes signature) {
  Batch batch;
  batch.operation = Operation::kVerify;
  test::add_item(batch, test::add_key(batch, algorithm, public_key), kMessage, signature);
  engine().process(batch);
  return batch.items.front().status;
}

// Under the sanitizers, SLH-DSA takes seconds to make a key or a signature.
bool signs_quickly(const Algorithm& algorithm) { return algorithm.scheme->cpu_sign_seconds < 2e-3; }

// Sound if the algorithm signs quickly, and else only of the right lengths.
struct Sample {
  KeyPair keys;
  ByteString signature;
};

const Sample& sample_of(const Algorithm& algorithm) {
  static std::map<const Algorithm*, Sample> samples;
  Sample& sample = samples[&algorithm];
  if (!sample.signature.empty()) return sample;
  if (signs_quickly(algorithm)) {
    sample.keys = test::seeded_key(algorithm, 1);
    sample.signature = sign(algorithm, sample.keys.secret_key);
  } else {
    sample.keys.public_key.assign(algorithm.public_key_bytes, 0xa5);
    sample.keys.secret_key.assign(algorithm.secret_key_bytes, 0xa5);
    sample.signature.assign(algorithm.signature_bytes, 0x5a);
  }
  return sample;
}

// With no more room than kernels are promised, so that ASan sees what a batch's buffers would hide.
DeviceMemory copy_alone(Bytes bytes) {
  DeviceMemory memory = HostDevice().allocate(Batch::padded(bytes.size()));
  std::fill_n(memory.get(), Batch::padded(bytes.size()), 0xff);
  std::ranges::copy(bytes, memory.get());
  return memory;
}

Status verify_alone(const Routine& routine, Bytes public_key, Bytes signature) {
  DeviceMemory key = copy_alone(public_key);
  Outcome outcome = {Result::kUnfinished, 0};
  if (routine.expand != nullptr) {
    DeviceMemory expanded = HostDevice().allocate(routine.key_bytes);
    const KeyTask task = {key.get(), expanded.get(), nullptr};
    routine.expand(nullptr, {&task, &outcome, 1});
    if (outcome.result != Result::kAccepted) return Status::kBadKey;
    key = std::move(expanded);
  }
  const DeviceMemory encoded = copy_alone(signature);
  const DeviceMemory message = copy_alone(kMessage);
  const DeviceMemory scratch = HostDevice().allocate(routine.scratch_for(1));
  Task task{};
  task.key = key.get();
  task.message = task.context = message.get();
  task.message_size = kMessage.size();
  task.signature = encoded.get();
  task.signature_size = static_cast<uint16_t>(signature.size());
  outcome = {Result::kUnfinished, 0};
  routine.run(nullptr, {&task, &outcome, scratch.get(), 1, nullptr, 0, false});
  return outcome.result == Result::kAccepted ? Status::kOk : Status::kBadSignature;
}

// Falcon's two forms differ by zeros at the end.
Bytes unpadded(Bytes signature) {
  return signature.first(as_text(signature).find_last_not_of('\0') + 1);
}

}  // namespace

void signatures(std::string_view input) {
  const Algorithm& algorithm = take_algorithm(input);
  const Scheme& scheme = *algorithm.scheme;
  const Sample& sample = sample_of(algorithm);
  const size_t size = sample.signature.size() ^ take_number(input, 2);
  ByteString both = sample.keys.public_key;
  both.insert(both.end(), sample.signature.begin(), sample.signature.end());
  both.resize(algorithm.public_key_bytes + size % (scheme.max_signature_bytes + 2));
  apply_edits(input, both);
  const Bytes key = Bytes(both).first(algorithm.public_key_bytes);
  const Bytes signature = Bytes(both).subspan(key.size());

  const Status status = verify(algorithm, key, signature);
  require(status != Status::kPending, "every item gets a verdict");
  require((status != Status::kBadKey) == is_public_key(algorithm, key), "import judges keys alike");
  if (std::ranges::equal(key, sample.keys.public_key) && status == Status::kOk) {
    require(std::ranges::equal(unpadded(signature), unpadded(sample.signature)),
            "a changed signature fails");
  }
  if (signature.size() < scheme.min_signature_bytes ||
      signature.size() > scheme.max_signature_bytes) {
    require(status != Status::kOk, "a wrong length fails");
    return;
  }
  for (const InstructionSet set : kInstructionSets) {
    if (!can_run(set)) continue;
    for (const Routine& routine :
         {scheme.cpu_kernels(set).verify, scheme.cpu_kernels(set).verify_once}) {
      require(routine.run == nullptr || verify_alone(routine, key, signature) == status,
              "every verifier gives the same verdict");
    }
  }
}

void secret_keys(std::string_view input) {
  const Algorithm& algorithm = take_algorithm(input);
  // An SLH-DSA key is four seeds, whose check builds a tree. The sets with the smallest will do.
  if (!signs_quickly(algorithm) && !algorithm.name.ends_with("128f")) return;
  const Sample& sample = sample_of(algorithm);
  ByteString key(sample.keys.secret_key.begin(), sample.keys.secret_key.end());
  apply_edits(input, key);
  const DeviceMemory alone = copy_alone(key);

  const InstructionSet best = instruction_set_in_use();
  const auto public_key = derive_public_key(algorithm, {alone.get(), key.size()});
  if (algorithm.scheme->vector_kernels[best] != nullptr) {
    for (const InstructionSet set : kInstructionSets) {
      if (!can_run(set) || set == best) continue;
      force_instruction_set(set);
      const auto other = derive_public_key(algorithm, {alone.get(), key.size()});
      force_instruction_set(best);
      require(other == public_key, "every decoder gives the same public key");
    }
  }
  require(!public_key || is_public_key(algorithm, *public_key), "that key is well formed");
  if (!public_key || !signs_quickly(algorithm)) return;
  // The root of a stateful key is checked against its tree, which is not here.
  if (algorithm.stateful()) return;
  require(verify(algorithm, *public_key, sign(algorithm, key)) == Status::kOk,
          "a key that is accepted can sign");
}

}  // namespace gpusign::fuzz
