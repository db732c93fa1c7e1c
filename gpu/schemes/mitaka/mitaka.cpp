// Mitaka and Antrag as the engine sees them.
#include "gpu/schemes/mitaka/mitaka.h"

#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/falcon/digest.h"
#include "gpu/schemes/mitaka/kernels.h"
#include "gpu/schemes/mitaka/keygen.h"

namespace gpusign::mitaka {
namespace {

template <class P>
Algorithm describe(std::string_view name, int category, std::string_view status,
                   std::string_view oid, std::string_view known_answer) {
  static const Scheme scheme = {
      .min_signature_bytes = P::kPaddedBytes,
      .max_signature_bytes = P::kPaddedBytes,
      .cpu_sign_seconds = P::kDegree * 100e-9,
      .cpu_verify_seconds = P::kDegree * 9e-9,
      .generate_secret_key = generate_secret_key<P>,
      .digest = falcon::digest,
      .host_kernels = make_kernels<P, HostLauncher>(),
      .cuda_kernels = GPUSIGN_IF_CUDA(cuda_kernels<P>()),
      .vector_kernels =
          for_each_vector_set<const Kernels*>([](auto set) { return vector_kernels<P, set>(); }),
  };
  return {.name = name,
          .scheme_name = "Mitaka",
          .scheme = &scheme,
          .form = falcon::kPadded,
          .public_key_bytes = P::kPublicKeyBytes,
          .secret_key_bytes = P::kSecretKeyBytes,
          .signature_bytes = P::kPaddedBytes,
          .nist_category = category,
          .status = status,
          .research = true,
          .features = {},
          .oids = {oid},
          .known_answer = {known_answer}};
}

}  // namespace

// The categories are those that the authors' estimates would reach beside Falcon's. The OIDs are
// our own, from random UUIDs.
void add_algorithms(std::vector<Algorithm>& list) {
  list.push_back(describe<Mitaka512>("mitaka-512", 0, "no standard; only about 102 bits",
                                     "2.25.61880633421376150116489561653762138649",
                                     "ea58dcf601d61e3766110539643cb620"));
  list.push_back(describe<Mitaka1024>("mitaka-1024", 3, "no standard; about 233 bits",
                                      "2.25.313474690308455961384580162911388569179",
                                      "3b1f700f95f389761b210295b32aa016"));
  list.push_back(describe<Antrag512>("antrag-512", 1, "no standard; about 124 bits",
                                     "2.25.219033351414141657949265749052525091182",
                                     "b41be8b5a4e10fdd9fcc24959a89523d"));
  list.push_back(describe<Antrag1024>("antrag-1024", 5, "no standard; about 264 bits",
                                      "2.25.219119620771115289954399777367088981509",
                                      "e7f737c4d5930111007e238a985be3b5"));
}

}  // namespace gpusign::mitaka
