// ECDSA and RSA as the engine sees them: schemes that only verify. A card runs their kernels, and
// the CPU calls libcrypto.
#include "gpu/schemes/classical/classical.h"

#include <algorithm>

#include "gpu/kernel/scheme.h"
#include "gpu/schemes/classical/kernels.h"

namespace gpusign {
namespace classical {
namespace {

template <class Word>
bool digest_in_words(MessageSource& message, bool truncated, std::span<uint8_t> out) {
  Sha2<Word> hash(truncated);
  if (!message.read([&](Bytes part) { hash.absorb(part); })) return false;
  hash.finish(out.first(hash.kDigestBytes));
  return true;
}

bool digest(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out) {
  const Sha2Kind hash = load_aligned<ClassicalMethod>(request.context.data()).hash;
  return hash <= Sha2Kind::kSha256
             ? digest_in_words<uint32_t>(request.message, hash == Sha2Kind::kSha224, out)
             : digest_in_words<uint64_t>(request.message, hash == Sha2Kind::kSha384, out);
}

// The CPU's routine for P, a curve or a class of RSA moduli. An expanded key is the encoded one.
template <class P, const KeyKind& kKind>
struct InLibcrypto {
  static constexpr bool kIsRsa = kKind.bits != 0;
  using Key = std::array<uint8_t, P::kKeyBytes>;

  // The length of every signature of an RSA key. 0 for ECDSA, or a key that is none of P's.
  static size_t modulus_bytes(const uint8_t* key) {
    if constexpr (kIsRsa) return read_rsa_key<P>(key).modulus_bytes();
    return 0;
  }

  static void expand(Queue /*queue*/, const KeyWave& wave) {
    for (uint32_t i = 0; i < wave.count; ++i) {
      const Key& key = *static_cast<Key*>(wave.tasks[i].expanded) =
          load_aligned<Key>(wave.tasks[i].encoded);
      const bool is_sound =
          (!kIsRsa || modulus_bytes(key.data()) != 0) && load_public_key(kKind, key);
      wave.outcomes[i] = {is_sound ? Result::kAccepted : Result::kRejected, 0};
    }
  }

  static bool is_valid(const Task& task) {
    const Key& encoded = *static_cast<const Key*>(task.key);
    if (kIsRsa && task.signature_size != modulus_bytes(encoded.data())) return false;
    const ClassicalKey key = load_public_key(kKind, encoded).value();
    const ClassicalMethod method = method_of(task);
    const Bytes signature(task.signature, task.signature_size);
    return (task.digested ? key.verify_digest(
                                method, Bytes(task.message, digest_bytes(method.hash)), signature)
                          : key.verify(method, {task.message, task.message_size}, signature)) ==
           ClassicalKey::Answer::kValid;
  }

  static void run(Queue /*queue*/, const Wave& wave) {
    for (uint32_t i = 0; i < wave.count; ++i) {
      wave.outcomes[i] = {is_valid(wave.tasks[i]) ? Result::kAccepted : Result::kRejected, 0};
    }
  }
};

struct Verifier {
  const KeyKind* kind;
  Algorithm algorithm;
  size_t (*modulus_bytes)(const uint8_t* key);
};

template <class P, const KeyKind& kKind>
Verifier describe(std::string_view name, double cpu_seconds) {
  using Host = InLibcrypto<P, kKind>;
  static const Scheme scheme = {
      .min_signature_bytes = Host::kIsRsa ? Rsa2048::kBytes : kLeastEcdsaSignatureBytes,
      .max_signature_bytes = Host::kIsRsa ? P::kBytes : most_ecdsa_signature_bytes(P::kBytes),
      .cpu_sign_seconds = 0,
      .cpu_verify_seconds = cpu_seconds,
      .generate_secret_key = nullptr,
      .digest = digest,
      .host_kernels = {.verify = {P::kKeyBytes, 0, 0, Host::expand, Host::run}},
      .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels<P>())};
  Algorithm algorithm{};
  algorithm.name = algorithm.scheme_name = name;
  algorithm.scheme = &scheme;
  algorithm.public_key_bytes = P::kKeyBytes;
  algorithm.signature_bytes = scheme.max_signature_bytes;
  algorithm.features.context = true;
  return {&kKind, algorithm, Host::modulus_bytes};
}

const auto& verifiers() {
  static const std::array all = {describe<P256, kP256>("ecdsa-p256", 100e-6),
                                 describe<P384, kP384>("ecdsa-p384", 800e-6),
                                 describe<Rsa2048, kRsa2048>("rsa-2048", 30e-6),
                                 describe<Rsa3072, kRsa3072>("rsa-3072", 60e-6),
                                 describe<Rsa4096, kRsa4096>("rsa-4096", 100e-6)};
  return all;
}

}  // namespace

const Algorithm* verifier_of(const KeyKind& kind) {
  const auto* found = std::ranges::find(verifiers(), &kind, &Verifier::kind);
  return found != verifiers().end() ? &found->algorithm : nullptr;
}

}  // namespace classical

std::optional<EngineKey> ClassicalKey::for_engine() const {
  const std::string own_curve = curve();
  std::vector<uint8_t> encoded = raw();
  if (encoded.empty()) return std::nullopt;
  for (const auto& [kind, algorithm, modulus_bytes] : classical::verifiers()) {
    if (kind->curve != nullptr) {
      if (own_curve == kind->curve) return EngineKey{&algorithm, encoded, 0};
    } else if (encoded.size() <= algorithm.public_key_bytes) {
      encoded.resize(algorithm.public_key_bytes);
      if (const size_t size = modulus_bytes(encoded.data())) {
        return EngineKey{&algorithm, encoded, size};
      }
    }
  }
  return std::nullopt;
}

}  // namespace gpusign
