// XMSS as the engine sees it.
#include "gpu/schemes/xmss/xmss.h"

#include "gpu/kernel/host_launcher.h"
#include "gpu/kernel/scheme.h"
#include "gpu/schemes/xmss/cpu_lanes.h"
#include "gpu/schemes/xmss/kernels.h"
#include "gpu/schemes/xmss/keygen.h"

namespace gpusign::xmss {
namespace {

// H_msg of a long message, on the host. It writes a Digest.
bool digest(const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out) {
  Digest digest{};
  if (request.operation == Operation::kSign) {
    Secret<Key> key;
    expand_secret_key(request.key.data(), key.expose());
    digest.idx_sig = load_word(request.context.data());
    digest.randomizer = randomizer_of(key.expose(), digest.idx_sig);
  } else {
    digest.idx_sig = load_word(request.signature.data());
    digest.randomizer = load_node(&request.signature[kRandomizerAt]);
  }
  Sha256 hash;
  for (const Node& node : {to_byte(kHMsg), digest.randomizer, load_node(&request.key[kRootAt]),
                           to_byte(digest.idx_sig)}) {
    std::array<uint8_t, kNodeBytes> bytes{};
    store_node(bytes.data(), node);
    hash.absorb(bytes);
  }
  if (!request.message.read([&](std::span<const uint8_t> part) { hash.absorb(part); })) {
    return false;
  }
  digest.hash = hash.finish();
  static_assert(sizeof digest <= kMaxDigestBytes);
  store_aligned(out.data(), digest);
  return true;
}

constexpr auto kForeignOids = std::to_array<ForeignOids>({
    {"1.3.6.1.5.5.7.6.", 35, 35, "XMSS^MT"},  // RFC 9802
    {"0.4.0.127.0.15.1.1.", 13, 13, "a draft form of XMSS"},
    {"1.2.840.113549.1.9.16.3.", 17, 17, "HSS/LMS"},  // RFC 9802
});

template <int kHeight>
Algorithm describe(std::string_view name, std::string_view known_answer) {
  static const Scheme scheme = {
      .min_signature_bytes = signature_bytes(kHeight),
      .max_signature_bytes = signature_bytes(kHeight),
      .cpu_sign_seconds = 180e-6,
      .cpu_verify_seconds = 90e-6,
      .generate_secret_key =
          [](std::span<const uint8_t> seed) { return generate_throwaway_key(kHeight, seed); },
      .digest = digest,
      .host_kernels = make_kernels<kHeight, HostLauncher, CpuLanes>(),
      .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels<kHeight>()),
  };
  return {.name = name,
          .scheme_name = "XMSS",
          .scheme = &scheme,
          .form = 0,
          .public_key_bytes = kPublicKeyBytes,
          .secret_key_bytes = kSecretKeyBytes,
          .signature_bytes = signature_bytes(kHeight),
          .nist_category = 5,
          .status = kHeight == 10 ? "RFC 8391; stateful, 1024 signatures"
                                  : "RFC 8391; stateful, 65536 signatures",
          .research = false,
          .features = {},
          .oids = {"1.3.6.1.5.5.7.6.34"},  // RFC 9802
          .known_answer = {known_answer},
          .confusions = {kForeignOids},
          .tree_height = kHeight};
}

}  // namespace

void add_algorithms(std::vector<Algorithm>& list) {
  list.push_back(describe<10>("xmss-sha2_10_256", "843de0ac1f8fd5ef2babb57b3fe01eb9"));
  list.push_back(describe<16>("xmss-sha2_16_256", "395a6dfdeba61a94b1aebb62f61c62db"));
}

}  // namespace gpusign::xmss
