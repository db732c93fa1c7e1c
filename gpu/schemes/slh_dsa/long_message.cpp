#include "gpu/schemes/slh_dsa/long_message.h"

#include "gpu/schemes/slh_dsa/message.h"

namespace gpusign::slh_dsa {
namespace {

using Bytes = std::span<const uint8_t>;

// A streaming hash_text: the set's hash of prefix ‖ M′, for a message that is read in parts.
class TextHash {
 public:
  TextHash(Params p, Prefix prefix, const DigestRequest& request) : p_(p) {
    absorb(
        {reinterpret_cast<const uint8_t*>(prefix.words.data()), static_cast<size_t>(prefix.size)});
    explicit_bzero(prefix.words.data(), sizeof prefix.words);
    absorb(std::array{static_cast<uint8_t>(request.prehashed),
                      static_cast<uint8_t>(request.context.size())});
    absorb(request.context);
  }

  void absorb(Bytes part) {
    if (!p_.sha2) return shake_.absorb(part);
    return p_.n == 16 ? sha256_.absorb(part) : sha512_.absorb(part);
  }

  Digest finish() {
    Digest digest{};
    const std::span out(digest.bytes(), sizeof digest);
    if (!p_.sha2) {
      shake_.squeeze(out);
    } else if (p_.n == 16) {
      sha256_.finish(out.first(Sha256::kDigestBytes));
    } else {
      sha512_.finish(out);
    }
    return digest;
  }

 private:
  Params p_;
  Shake256 shake_;
  Sha256 sha256_;
  Sha512 sha512_;
};

// H_msg under the signature's R (Algorithm 20, step 8).
bool digest_for_verifying(Params p, const DigestRequest& request, LongMessage& out) {
  const uint8_t* randomizer = request.signature.data();
  TextHash hash(p, h_msg_prefix(p, randomizer, request.key.data()), request);
  if (!request.message.read([&](Bytes part) { hash.absorb(part); })) return false;
  std::memcpy(out.randomizer.bytes(), randomizer, p.n);
  out.digest = finish_h_msg(p, randomizer, request.key.data(), hash.finish());
  return true;
}

// PRF_msg, then H_msg (Algorithm 19, steps 3 and 5). H_msg needs R, so the message is read twice.
// Whoever knew R and could change the message in between could choose the FORS key and its indices;
// so the second reading must give R again.
bool digest_for_signing(Params p, const DigestRequest& request, LongMessage& out) {
  const uint8_t* key = request.key.data();
  const Digest addrnd = draw_addrnd(request.coins);
  const Digest* hedge = request.deterministic ? nullptr : &addrnd;
  TextHash first(p, prf_msg_prefix(p, key, hedge), request);
  if (!request.message.read([&](Bytes part) { first.absorb(part); })) return false;
  const Digest inner = first.finish();
  copy_words(out.randomizer.bytes(), finish_prf_msg(p, key, inner).bytes(), p.n);
  make_public(out.randomizer.bytes(), p.n, because::kSignature);

  const uint8_t* public_key = key + p.public_key_at();
  TextHash again(p, prf_msg_prefix(p, key, hedge), request);
  TextHash hash(p, h_msg_prefix(p, out.randomizer.bytes(), public_key), request);
  const bool read = request.message.read([&](Bytes part) {
    again.absorb(part);
    hash.absorb(part);
  });
  out.digest = finish_h_msg(p, out.randomizer.bytes(), public_key, hash.finish());
  return read && made_public(same_words(inner.bytes(), again.finish().bytes(), sizeof inner),
                             "a message that changes between readings is reported");
}

}  // namespace

bool digest_long_message(Params p, const DigestRequest& request,
                         std::span<uint8_t, kMaxDigestBytes> out) {
  static_assert(sizeof(LongMessage) <= kMaxDigestBytes);
  LongMessage message{};
  const bool read = request.operation == Operation::kSign
                        ? digest_for_signing(p, request, message)
                        : digest_for_verifying(p, request, message);
  store_aligned(out.data(), message);
  return read;
}

}  // namespace gpusign::slh_dsa
