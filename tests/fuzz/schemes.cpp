// Every scheme's decoders, on each instruction set of this machine. An input is an algorithm's
// number and a list of edits to a sound key and signature, since no fuzzer would find those itself.
#include <algorithm>
#include <map>

#include "tests/fuzz/scheme_calls.h"

namespace gpusign::fuzz {
namespace {

// The composites, which come last, have a target of their own.
const Algorithm& take_algorithm(std::string_view& input) {
  const size_t count = std::ranges::count(algorithms(), nullptr, &Algorithm::composite);
  return algorithms()[take_number(input, 1) % count];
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
