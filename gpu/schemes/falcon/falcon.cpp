// Falcon as the engine sees it.
#include "gpu/schemes/falcon/falcon.h"

#include "gpu/kernel/host_launcher.h"
#include "gpu/kernel/scheme.h"
#include "gpu/schemes/falcon/digest.h"
#include "gpu/schemes/falcon/kernels.h"
#include "gpu/schemes/falcon/keygen.h"

namespace gpusign::falcon {
namespace {

template <class P>
const Scheme* scheme() {
  static const Scheme instance = {
      .min_signature_bytes = kSignatureHeadBytes + 1,
      .max_signature_bytes = P::kMaxSignatureBytes,
      .cpu_sign_seconds = P::kDegree * 100e-9,
      .cpu_verify_seconds = P::kDegree * 9e-9,
      .generate_secret_key = generate_secret_key<P>,
      .digest = digest,
      .host_kernels = make_kernels<P, HostLauncher>(),
      .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels<P>()),
      .vector_kernels =
          for_each_vector_set<const Kernels*>([](auto set) { return vector_kernels<P, set>(); }),
      // A compressed coefficient takes at least nine bits.
      .has_signature_form =
          [](std::span<const uint8_t> signature) {
            return signature.front() == P::kSignatureHeader &&
                   signature.size() >= kSignatureHeadBytes + P::kDegree * 9 / 8;
          },
  };
  return &instance;
}

// Open Quantum Safe numbers its hybrids among Falcon's own OIDs.
constexpr auto kForeignOids = std::to_array<ForeignOids>({
    {"1.3.9999.3.", 2, 20, "Falcon combined with ECDSA or RSA"},
});

// A signature is the header byte 0x30 + log n, the salt and s2. The signed messages of NIST's API
// have a header byte 0x20 + log n between the last two, and Bouncy Castle 1.72 writes both.
std::optional<MendedSignature> drop_second_header(std::span<const uint8_t> signature) {
  static_assert(kSignatureHeadBytes == 41);
  if (signature.size() <= kSignatureHeadBytes ||
      signature[kSignatureHeadBytes] != signature[0] - 0x10) {
    return std::nullopt;
  }
  MendedSignature mended = {
      {signature.begin(), signature.end()},
      "has a second header byte at offset 41, as Bouncy Castle 1.72 writes it"};
  mended.bytes.erase(mended.bytes.begin() + kSignatureHeadBytes);
  return mended;
}

template <class P>
Algorithm describe(std::string_view name, Form form, std::string_view known_answer,
                   std::initializer_list<std::string_view> oids) {
  return {
      .name = name,
      .scheme_name = "Falcon",
      .scheme = scheme<P>(),
      .form = form,
      .public_key_bytes = P::kPublicKeyBytes,
      .secret_key_bytes = P::kSecretKeyBytes,
      .signature_bytes = form == kPadded ? size_t{P::kPaddedBytes} : size_t{P::kMaxSignatureBytes},
      .nist_category = P::kDegree == 512 ? 1 : 5,
      .status = "NIST selection (round 3); not FN-DSA",
      .research = false,
      .features = {},
      .oids = oids,
      .known_answer = {known_answer},
      .key_forms = {.header_byte = true},  // It gives the degree. Bouncy Castle 1.72 omits it.
      .confusions = {.foreign_oids = kForeignOids, .mend_signature = drop_second_header}};
}

}  // namespace

// Falcon has no standard OIDs. These are Open Quantum Safe's, newest first.
void add_algorithms(std::vector<Algorithm>& list) {
  list.push_back(describe<Falcon512>("falcon-512", kCompressed, "ca2042c4c0ae52c6cd7c16e80dd56c85",
                                     {"1.3.9999.3.11", "1.3.9999.3.6", "1.3.9999.3.1"}));
  list.push_back(describe<Falcon1024>("falcon-1024", kCompressed,
                                      "a444aeef87f85162c36d5bb9b6aa06ff",
                                      {"1.3.9999.3.14", "1.3.9999.3.9", "1.3.9999.3.4"}));
  list.push_back(describe<Falcon512>("falcon-padded-512", kPadded,
                                     "b6f365e40e830130c92cd6512f142203", {"1.3.9999.3.16"}));
  list.push_back(describe<Falcon1024>("falcon-padded-1024", kPadded,
                                      "7d521ad54d1acf15b721519de2dcae6f", {"1.3.9999.3.19"}));
}

}  // namespace gpusign::falcon
