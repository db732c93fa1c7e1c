// SLH-DSA as the engine sees it.
#include "gpu/schemes/slh_dsa/slh_dsa.h"

#include <climits>

#include "gpu/api/prehash.h"
#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/slh_dsa/kernels.h"
#include "gpu/schemes/slh_dsa/long_message.h"

namespace gpusign::slh_dsa {
namespace {

struct SetFacts {
  std::string_view name;
  std::string_view oid;
  std::string_view prehash_oid;
  std::string_view known_answer;
};

// The OIDs are those of RFC 9909.
constexpr std::array<SetFacts, kSetCount> kSetFacts = {{
    {"slh-dsa-sha2-128s", "2.16.840.1.101.3.4.3.20", "2.16.840.1.101.3.4.3.35",
     "a880666bdd33e4f69c1e18c1655a1a2f"},
    {"slh-dsa-sha2-128f", "2.16.840.1.101.3.4.3.21", "2.16.840.1.101.3.4.3.36",
     "d88480b74e53f13781201580cb2501d9"},
    {"slh-dsa-sha2-192s", "2.16.840.1.101.3.4.3.22", "2.16.840.1.101.3.4.3.37",
     "5d501940d95211986f2dc0f98f047b23"},
    {"slh-dsa-sha2-192f", "2.16.840.1.101.3.4.3.23", "2.16.840.1.101.3.4.3.38",
     "a0f3878ced815a6bcf2471c23892b911"},
    {"slh-dsa-sha2-256s", "2.16.840.1.101.3.4.3.24", "2.16.840.1.101.3.4.3.39",
     "e188d054045dfb4592a45ace00106da2"},
    {"slh-dsa-sha2-256f", "2.16.840.1.101.3.4.3.25", "2.16.840.1.101.3.4.3.40",
     "a728d02fcee6aaa419ad6e7c1ae94310"},
    {"slh-dsa-shake-128s", "2.16.840.1.101.3.4.3.26", "2.16.840.1.101.3.4.3.41",
     "39abca971c2fdcccc9e038568d09658d"},
    {"slh-dsa-shake-128f", "2.16.840.1.101.3.4.3.27", "2.16.840.1.101.3.4.3.42",
     "4fbbe2e6c25924f92ce606ea3215e194"},
    {"slh-dsa-shake-192s", "2.16.840.1.101.3.4.3.28", "2.16.840.1.101.3.4.3.43",
     "827c0d4c781f4bd57df70d8cbb7ae90b"},
    {"slh-dsa-shake-192f", "2.16.840.1.101.3.4.3.29", "2.16.840.1.101.3.4.3.44",
     "e36c9c582bd374c09c7e7b9ea381e1a6"},
    {"slh-dsa-shake-256s", "2.16.840.1.101.3.4.3.30", "2.16.840.1.101.3.4.3.45",
     "2c66019749b2e8ac45170469db1c9e88"},
    {"slh-dsa-shake-256f", "2.16.840.1.101.3.4.3.31", "2.16.840.1.101.3.4.3.46",
     "2d0e67fbf7e210a55776bff32903491e"},
}};

constexpr auto kForeignOids = std::to_array<ForeignOids>({
    {"1.3.9999.6.", 0, UINT_MAX, "SPHINCS+"},  // Open Quantum Safe's
});

// HashSLH-DSA, with the hash that RFC 9909 pairs with the set.
PrehashVariant hash_slh_dsa(Params p, std::string_view oid) {
  const std::string_view sha2 = p.n == 16 ? "sha2-256" : "sha2-512";
  const std::string_view shake = p.n == 16 ? "shake-128" : "shake-256";
  return {.hash = find_prehash(p.sha2 ? sha2 : shake),
          .oid = oid,
          .rfc = "RFC 9909",
          .in_certificates = true,
          .binds_key = true};
}

// The self-test signs only its longest messages: one signature takes thousands of hashes, or with
// an 's' set millions.
KnownAnswer known_answer_of(const SetFacts& set) {
  return {set.known_answer, std::span(kTestMessageSizes).last(set.name.ends_with('s') ? 1 : 2)};
}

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

const Scheme& scheme_of(size_t set);

// slh_keygen_internal (Algorithm 18). SK.seed ‖ SK.prf ‖ PK.seed is the start of SHAKE256(seed ‖
// name), so one seed gives unrelated keys in different sets. Keys are kept as seeds: this must
// never change.
SecretBytes generate_secret_key(size_t set, std::span<const uint8_t> seed) {
  const Params p = parameter_set(set);
  const std::string_view name = kSetFacts.at(set).name;
  SecretBytes secret_key(size_t{4} * p.n);
  Shake256 sponge;
  sponge.absorb(seed);
  sponge.absorb({reinterpret_cast<const uint8_t*>(name.data()), name.size()});
  sponge.squeeze(std::span(secret_key).first(p.root_at()));

  // Expansion builds the top tree, though it then finds that the key lacks its root.
  SecretBytes expanded(SigningKey::bytes(p));
  const KeyTask task = {secret_key.data(), expanded.data(), nullptr};
  Outcome outcome{};
  scheme_of(set).cpu_kernels().sign.expand(nullptr, {&task, &outcome, 1});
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

const Scheme& scheme_of(size_t set) {
  static const auto schemes = make_schemes(std::make_index_sequence<kSetCount>());
  return schemes.at(set);
}

}  // namespace

void add_algorithms(std::vector<Algorithm>& list) {
  for (size_t set = 0; set < kSetCount; ++set) {
    const Params p = parameter_set(set);
    list.push_back({.name = kSetFacts[set].name,
                    .scheme_name = "SLH-DSA",
                    .scheme = &scheme_of(set),
                    .form = 0,
                    .public_key_bytes = size_t{2} * p.n,
                    .secret_key_bytes = size_t{4} * p.n,
                    .signature_bytes = scheme_of(set).max_signature_bytes,
                    .nist_category = p.n / 4 - 3,
                    .status = "FIPS 205",
                    .research = false,
                    .features = {.deterministic = true, .context = true, .prehash = true},
                    .oids = {kSetFacts[set].oid},
                    .known_answer = known_answer_of(kSetFacts[set]),
                    .key_forms = {.private_key = PrivateKeyForm::kBare,
                                  .secret_ends_with_public_key = true,
                                  .ambiguous_sizes = true},
                    .prehash = hash_slh_dsa(p, kSetFacts[set].prehash_oid),
                    .confusions = {kForeignOids}});
  }
}

}  // namespace gpusign::slh_dsa
