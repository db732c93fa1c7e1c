// The decoders of ECDSA, RSA and composite keys and signatures. The seeds hold sound ones.
#include "gpu/schemes/classical/classical.h"

#include "gpu/kernel/host_launcher.h"
#include "gpu/schemes/classical/kernels.h"
#include "tests/fuzz/scheme_calls.h"

namespace gpusign::fuzz {
namespace {

// A length in two bytes, and at most that many more.
ByteString take_part(std::string_view& input) {
  const size_t size = take_number(input, 2);
  const std::string_view part = input.substr(0, size);
  input.remove_prefix(part.size());
  return {part.begin(), part.end()};
}

}  // namespace

// An input is a verifier's number, a method, a key and a signature.
void classical_signatures(std::string_view input) {
  using namespace classical;
  static const std::array all = {
      std::pair(&kP256, make_kernels<P256, HostLauncher>().verify),
      std::pair(&kP384, make_kernels<P384, HostLauncher>().verify),
      std::pair(&kRsa2048, make_kernels<Rsa2048, HostLauncher>().verify),
      std::pair(&kRsa3072, make_kernels<Rsa3072, HostLauncher>().verify)};
  const auto& [kind, kernels] = all.at(take_number(input, 1) % all.size());
  const size_t choices = take_number(input, 1);
  const ClassicalMethod method = {
      kind->bits != 0 && choices / 16 % 2 == 1 ? ClassicalMethod::kRsaPss : kind->signs_by,
      static_cast<Sha2Kind>(choices % 4), static_cast<Sha2Kind>(choices / 4 % 4),
      static_cast<uint16_t>(take_number(input, 2))};
  const Algorithm& algorithm = *verifier_of(*kind);
  ByteString key = take_part(input);
  key.resize(algorithm.public_key_bytes);
  const Bytes signature = as_bytes(input);
  const Scheme& scheme = *algorithm.scheme;
  if (signature.size() < scheme.min_signature_bytes ||
      signature.size() > scheme.max_signature_bytes) {
    return;
  }
  require(verify_alone(kernels, key, signature, method.as_context()) ==
              verify_alone(scheme.host_kernels.verify, key, signature, method.as_context()),
          "the kernels give libcrypto's verdict");
}

// An input is a set's number, a private key, and edits to its public key and a signature.
void composites(std::string_view input) {
  const size_t count = std::ranges::count_if(algorithms(), &Algorithm::composite);
  const Algorithm& algorithm = algorithms().last(count)[take_number(input, 1) % count];
  const ByteString secret_key = take_part(input);
  const auto public_key = derive_public_key(algorithm, secret_key);
  const ByteString signature = sign(algorithm, secret_key);
  require(public_key.has_value() == !signature.empty(), "a key that is accepted can sign");
  if (!public_key) return;

  ByteString both = *public_key;
  both.insert(both.end(), signature.begin(), signature.end());
  apply_edits(input, both);
  const Bytes key = Bytes(both).first(public_key->size());
  const Bytes edited = Bytes(both).subspan(key.size());
  const Status status = verify(algorithm, key, edited);
  require((status != Status::kBadKey) == is_public_key(algorithm, key), "import judges keys alike");
  require((status == Status::kOk) ==
              (std::ranges::equal(key, *public_key) && std::ranges::equal(edited, signature)),
          "only the signature itself verifies");
}

}  // namespace gpusign::fuzz
