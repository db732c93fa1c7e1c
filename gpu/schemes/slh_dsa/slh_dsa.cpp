// SLH-DSA as the engine sees it.
#include "gpu/schemes/slh_dsa/slh_dsa.h"

#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/slh_dsa/kernels.h"
#include "gpu/schemes/slh_dsa/long_message.h"

namespace gpusign::slh_dsa {
namespace {

struct Naming {
  std::string_view name;
  std::string_view oid;
};

constexpr std::array<Naming, kSetCount> kNamings = {{
    {"slh-dsa-sha2-128s", "2.16.840.1.101.3.4.3.20"},
    {"slh-dsa-sha2-128f", "2.16.840.1.101.3.4.3.21"},
    {"slh-dsa-sha2-192s", "2.16.840.1.101.3.4.3.22"},
    {"slh-dsa-sha2-192f", "2.16.840.1.101.3.4.3.23"},
    {"slh-dsa-sha2-256s", "2.16.840.1.101.3.4.3.24"},
    {"slh-dsa-sha2-256f", "2.16.840.1.101.3.4.3.25"},
    {"slh-dsa-shake-128s", "2.16.840.1.101.3.4.3.26"},
    {"slh-dsa-shake-128f", "2.16.840.1.101.3.4.3.27"},
    {"slh-dsa-shake-192s", "2.16.840.1.101.3.4.3.28"},
    {"slh-dsa-shake-192f", "2.16.840.1.101.3.4.3.29"},
    {"slh-dsa-shake-256s", "2.16.840.1.101.3.4.3.30"},
    {"slh-dsa-shake-256f", "2.16.840.1.101.3.4.3.31"},
}};

// The lane policy of the CPU. It runs one build of the kernels, and only its hash cores depend on
// the instruction set.
template <InstructionSet kInstructions>
struct CpuLanes {
  static constexpr int kWidth = kHashLanes;
  template <auto kRoutine, size_t kSet, class Work>
  static void call(Queue queue, const Work& work) {
    run(kRoutine, parameter_set(kSet), queue, work);
  }

  template <class Work>
  [[gnu::noinline]] static void run(void (*routine)(Params, const LaneHashes*, Queue, const Work&),
                                    Params p, Queue queue, const Work& work) {
    routine(p, &lane_hashes(kInstructions), queue, work);
  }
};

template <size_t kSet, InstructionSet kInstructions>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes a template's enum argument for one.
constexpr Kernels kCpuKernels = make_kernels<kSet, HostLauncher, CpuLanes<kInstructions>>();

// slh_keygen_internal (Algorithm 18). SK.seed ‖ SK.prf ‖ PK.seed is the start of SHAKE256(seed ‖
// name), so one seed gives unrelated keys in different sets. Keys are kept as seeds: this must
// never change.
SecretBytes generate_secret_key(size_t set, std::span<const uint8_t> seed) {
  const Params p = parameter_set(set);
  const std::string_view name = kNamings.at(set).name;
  SecretBytes secret_key(size_t{4} * p.n);
  Shake256 sponge;
  sponge.absorb(seed);
  sponge.absorb({reinterpret_cast<const uint8_t*>(name.data()), name.size()});
  sponge.squeeze(std::span(secret_key).first(p.root_at()));

  // Expansion builds the top tree, though it then finds that the key lacks its root.
  SecretBytes expanded(SigningKey::bytes(p));
  const KeyTask task = {secret_key.data(), expanded.data(), nullptr};
  Outcome outcome{};
  find_algorithm(name)->scheme->cpu_kernels().sign.expand(nullptr, {&task, &outcome, 1});
  copy_words(&secret_key[p.root_at()], &expanded[SigningKey::kTreesAt + p.n], p.n);
  return secret_key;
}

// Rough times of one hash, one signature and one verification, on a core with AVX2.
constexpr double hash_seconds(Params p) { return p.sha2 ? 45e-9 : 140e-9; }
constexpr double sign_seconds(Params p) {
  return hash_seconds(p) *
         ((25 * p.layers * wots_len(p.n) << p.height) + (3 * p.fors_trees << p.fors_height));
}
constexpr double verify_seconds(Params p) { return hash_seconds(p) * 9 * p.layers * wots_len(p.n); }

template <size_t kSet>
Scheme make_scheme() {
  constexpr Params kParams = parameter_set(kSet);
  return {.min_signature_bytes = kParams.signature_bytes(),
          .max_signature_bytes = kParams.signature_bytes(),
          .cpu_sign_seconds = sign_seconds(kParams),
          .cpu_verify_seconds = verify_seconds(kParams),
          .generate_secret_key =
              [](std::span<const uint8_t> seed) { return generate_secret_key(kSet, seed); },
          .digest =
              [](const DigestRequest& request, std::span<uint8_t, kMaxDigestBytes> out) {
                return digest_long_message(parameter_set(kSet), request, out);
              },
          .host_kernels = kCpuKernels<kSet, InstructionSet::kScalar>,
          .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels(kSet)),
          .vector_kernels = for_each_vector_set<const Kernels*>(
              [](auto instructions) { return &kCpuKernels<kSet, instructions>; })};
}

template <size_t... kSets>
std::array<Scheme, kSetCount> make_schemes(std::index_sequence<kSets...> /*sets*/) {
  return {make_scheme<kSets>()...};
}

}  // namespace

void add_algorithms(std::vector<Algorithm>& list) {
  static const auto schemes = make_schemes(std::make_index_sequence<kSetCount>());
  for (size_t set = 0; set < kSetCount; ++set) {
    const Params p = parameter_set(set);
    list.push_back({.name = kNamings[set].name,
                    .family = SchemeFamily::kSlhDsa,
                    .scheme = &schemes[set],
                    .form = 0,
                    .public_key_bytes = size_t{2} * p.n,
                    .secret_key_bytes = size_t{4} * p.n,
                    .signature_bytes = schemes[set].max_signature_bytes,
                    .nist_category = p.n / 4 - 3,
                    .status = "FIPS 205",
                    .research = false,
                    .features = {.deterministic = true, .context = true},
                    .oids = {kNamings[set].oid}});
  }
}

}  // namespace gpusign::slh_dsa
