// Hawk as the engine sees it.
#include "gpu/schemes/hawk/hawk.h"

#include "gpu/kernel/host_launcher.h"
#include "gpu/kernel/scheme.h"
#include "gpu/schemes/hawk/kernels.h"
#include "gpu/schemes/hawk/keygen.h"

namespace gpusign::hawk {

// Instantiated for the tests, which run them after randomness of their own.
template void launch_sampling<Hawk512, HostLauncher>(Queue, const Wave&);
template void launch_sampling<Hawk1024, HostLauncher>(Queue, const Wave&);

namespace {

// M = SHAKE256(message ‖ hpub) of a long message, on the host. A secret key ends with hpub.
template <class P>
bool digest(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out) {
  Shake256 sponge;
  if (!request.message.read([&](std::span<const uint8_t> part) { sponge.absorb(part); })) {
    return false;
  }
  if (request.operation == Operation::kSign) {
    sponge.absorb(request.key.last(sizeof(Hpub<P>)));
  } else {
    std::array<uint8_t, sizeof(Hpub<P>)> hpub{};
    hash_public_key(request.key, hpub);
    sponge.absorb(hpub);
  }
  sponge.squeeze(out.first<sizeof(MessageHash)>());
  return true;
}

// Whether the verifier's expansion accepts a public key of the right length.
template <class P>
bool verifier_accepts(std::span<const uint8_t> public_key) {
  const auto expanded = std::make_unique<VerifyingKey<P>>();
  const KeyTask task = {public_key.data(), expanded.get(), nullptr};
  Outcome outcome{};
  make_kernels<P, HostLauncher>().verify.expand(nullptr, {&task, &outcome, 1});
  return outcome.result == Result::kAccepted;
}

template <class P>
SecretBytes generate_checked_key(std::span<const uint8_t> seed) {
  return generate_secret_key<P>(seed, verifier_accepts<P>);
}

template <class P>
Algorithm describe(int category, std::string_view oid, std::string_view known_answer) {
  static const Scheme scheme = {.min_signature_bytes = P::kSignatureBytes,
                                .max_signature_bytes = P::kSignatureBytes,
                                .cpu_sign_seconds = P::kDegree * 300e-9,
                                .cpu_verify_seconds = P::kDegree * 100e-9,
                                .generate_secret_key = generate_checked_key<P>,
                                .digest = digest<P>,
                                .host_kernels = make_kernels<P, HostLauncher>(),
                                .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels<P>()),
                                .recover_public_key = recover_public_key<P>};
  return {.name = P::kName,
          .scheme_name = "Hawk",
          .scheme = &scheme,
          .form = 0,
          .public_key_bytes = P::kPublicKeyBytes,
          .secret_key_bytes = sizeof(SecretKey<P>),
          .signature_bytes = P::kSignatureBytes,
          .nist_category = category,
          .status = "withdrawn in July 2026 after a key-recovery attack",
          .research = true,
          .features = {},
          .oids = {oid},
          .known_answer = {known_answer},
          .withdrawn = true};
}

}  // namespace

// The categories are what is left of 1 and 5, now that key recovery is put at 2^108 and 2^182 gates
// or fewer. The OIDs are our own, from random UUIDs.
void add_algorithms(std::vector<Algorithm>& list) {
  list.push_back(describe<Hawk512>(0, "2.25.19043975957696174385033939942104373175",
                                   "2f8060dd5e3e66622df4ecd47b39994c"));
  list.push_back(describe<Hawk1024>(1, "2.25.262772106649600784825779858291225288783",
                                    "964396a6f6945cbd902449173540aaab"));
}

}  // namespace gpusign::hawk
