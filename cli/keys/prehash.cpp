#include "cli/keys/prehash.h"

#include <openssl/evp.h>

#include <stdexcept>

namespace gpusign {
namespace {

// libcrypto's implementation of a hash, or null if it has none. It knows each by the same name.
// Fetching takes a lock, so it is done once.
const EVP_MD* method_of(const Prehash& hash) {
  static const auto methods = [] {
    std::vector<const EVP_MD*> all;
    for (const Prehash& each : prehashes()) {
      all.push_back(EVP_MD_fetch(nullptr, std::string(each.name).c_str(), nullptr));
    }
    return all;
  }();
  return methods[&hash - prehashes().data()];
}

}  // namespace

void Prehasher::Release::operator()(EVP_MD_CTX* context) const { EVP_MD_CTX_free(context); }

void Prehasher::check(bool succeeded) const {
  if (!succeeded) throw std::runtime_error("libcrypto cannot compute " + std::string(hash_->name));
}

void Prehasher::begin(const Prehash& hash) {
  hash_ = &hash;
  if (!context_) context_.reset(EVP_MD_CTX_new());
  const EVP_MD* method = method_of(hash);
  check(context_ && method != nullptr && EVP_DigestInit_ex(context_.get(), method, nullptr) == 1);
}

void Prehasher::update(Bytes part) {
  check(EVP_DigestUpdate(context_.get(), part.data(), part.size()) == 1);
}

PrehashedMessage Prehasher::finish() {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  const bool extendable = (EVP_MD_get_flags(method_of(*hash_)) & EVP_MD_FLAG_XOF) != 0;
  check((extendable ? EVP_DigestFinalXOF(context_.get(), digest.data(), hash_->digest_bytes)
                    : EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr)) == 1);
  return {*hash_, Bytes(digest).first(hash_->digest_bytes)};
}

}  // namespace gpusign
