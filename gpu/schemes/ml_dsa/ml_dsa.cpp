// ML-DSA and Dilithium as the engine sees them.
#include "gpu/schemes/ml_dsa/ml_dsa.h"

#include "gpu/api/prehash.h"
#include "gpu/kernel/host_launcher.h"
#include "gpu/kernel/scheme.h"
#include "gpu/schemes/ml_dsa/kernels.h"
#include "gpu/schemes/ml_dsa/keygen.h"
#include "gpu/schemes/ml_dsa/vector_kernels.h"

namespace gpusign::ml_dsa {
namespace {

// μ, as message_representative makes it. A secret key's tr has been checked by now.
template <class P>
bool digest(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out) {
  Shake256 sponge;
  if (request.operation == Operation::kSign) {
    sponge.absorb(request.key.subspan(P::kTrAt, P::kTrBytes));
  } else {
    const Hash tr = hash_public_key<P>(request.key.data());
    sponge.absorb({reinterpret_cast<const uint8_t*>(tr.data()), P::kTrBytes});
  }
  if (P::kStandard) {
    sponge.absorb(std::array{static_cast<uint8_t>(request.prehashed),
                             static_cast<uint8_t>(request.context.size())});
    sponge.absorb(request.context);
  }
  if (!request.message.read([&](std::span<const uint8_t> part) { sponge.absorb(part); })) {
    return false;
  }
  sponge.squeeze(out.first<kMuBytes>());
  return true;
}

template <class P>
SecretBytes generate_secret_key(std::span<const uint8_t> seed) {
  using Complete = decltype(&complete_secret_key<P>);
  const Complete in_lanes = for_each_vector_set<Complete>(
      [](auto set) { return VectorCode<P, set>::complete_secret_key; })[instruction_set_in_use()];
  SecretBytes key(P::kSecretKeyBytes);
  (in_lanes != nullptr ? in_lanes : complete_secret_key<P>)(start_secret_key<P>(seed, key), key);
  return key;
}

constexpr auto kForeignOids = std::to_array<ForeignOids>({
    {"2.16.840.1.101.3.4.4.", 1, 3, "ML-KEM"},
    {"1.3.6.1.4.1.2.267.", 11, 11, "Dilithium-AES"},
    {"1.3.6.1.4.1.2.267.", 12, 12, "the 2023 draft of ML-DSA"},
});

// HashML-DSA with SHA-512. RFC 9881 forbids it in certificates, and has no rule for its keys.
PrehashVariant hash_ml_dsa(std::string_view oid) {
  return {.hash = find_prehash("sha2-512"), .oid = oid, .rfc = "RFC 9881"};
}

struct SetFacts {
  std::string_view name;
  std::string_view oid;
  std::string_view lookalike;  // The set of the same shape in the other scheme.
  std::string_view known_answer;
};

// `prehash_oid` is for ML-DSA only.
template <class P>
Algorithm describe(const SetFacts& facts, std::string_view prehash_oid = {}) {
  static const Scheme scheme = {.min_signature_bytes = P::kSignatureBytes,
                                .max_signature_bytes = P::kSignatureBytes,
                                .cpu_sign_seconds = P::kRows * 10e-6,
                                .cpu_verify_seconds = P::kRows * 1e-6,
                                .generate_secret_key = generate_secret_key<P>,
                                .digest = digest<P>,
                                .host_kernels = make_kernels<P, HostLauncher>(),
                                .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels<P>()),
                                .vector_kernels = for_each_vector_set<const Kernels*>(
                                    [](auto set) { return VectorCode<P, set>::kernels(); })};
  return {
      .name = facts.name,
      .scheme_name = P::kStandard ? "ML-DSA" : "Dilithium",
      .scheme = &scheme,
      .form = 0,
      .public_key_bytes = P::kPublicKeyBytes,
      .secret_key_bytes = P::kSecretKeyBytes,
      .signature_bytes = P::kSignatureBytes,
      .nist_category = P::kRows == 8 ? 5 : P::kRows / 2,
      .status = P::kStandard ? "FIPS 204" : "round 3.1; superseded by ML-DSA",
      .research = false,
      .features = {.deterministic = true,
                   .context = P::kStandard,
                   .prehash = P::kStandard,
                   .external_mu = P::kStandard,
                   .standard_seed = true},
      .oids = {facts.oid},
      .known_answer = {facts.known_answer},
      .key_forms = {P::kStandard ? PrivateKeyForm::kWithSeed : PrivateKeyForm::kWithPublicKey},
      .prehash = P::kStandard ? hash_ml_dsa(prehash_oid) : PrehashVariant{},
      .confusions = {kForeignOids, {facts.lookalike, "Dilithium and ML-DSA do not interoperate"}}};
}

}  // namespace

// ML-DSA's OIDs are NIST's. Dilithium's are those that Open Quantum Safe used.
void add_algorithms(std::vector<Algorithm>& list) {
  list.push_back(describe<MlDsa44>(
      {"ml-dsa-44", "2.16.840.1.101.3.4.3.17", "dilithium2", "9a8e5a57353cf71518e7970d2faf46b1"},
      "2.16.840.1.101.3.4.3.32"));
  list.push_back(describe<MlDsa65>(
      {"ml-dsa-65", "2.16.840.1.101.3.4.3.18", "dilithium3", "21583119118cab963fad4cba5bb131d3"},
      "2.16.840.1.101.3.4.3.33"));
  list.push_back(describe<MlDsa87>(
      {"ml-dsa-87", "2.16.840.1.101.3.4.3.19", "dilithium5", "ceab723ddcbb6aed4f25d98253921ec0"},
      "2.16.840.1.101.3.4.3.34"));
  list.push_back(describe<Dilithium2>(
      {"dilithium2", "1.3.6.1.4.1.2.267.7.4.4", "ml-dsa-44", "959a3e5e3d3a4659eaa218a4cf872e86"}));
  list.push_back(describe<Dilithium3>(
      {"dilithium3", "1.3.6.1.4.1.2.267.7.6.5", "ml-dsa-65", "b1851d1c8241b3743bc91b56e4b18387"}));
  list.push_back(describe<Dilithium5>(
      {"dilithium5", "1.3.6.1.4.1.2.267.7.8.7", "ml-dsa-87", "60c52f80d5c66ec22cbd5d7b61558469"}));
}

}  // namespace gpusign::ml_dsa
