// Keys from files and back: joins the file formats to the algorithms.
#pragma once

#include <string>

#include "cli/keys/key.h"
#include "cli/keys/key_cipher.h"

namespace gpusign {

// A key file's content, not yet decoded. Whatever is wrong with it is a UsageError that names it.
class KeySource {
 public:
  // Reads at most a little past the size limit, so a pipe or device without end is refused too.
  // "-" is standard input.
  KeySource(const std::string& path, KeyCipher& cipher);

  // Whether it is a regular file that group or others can read or write.
  [[nodiscard]] bool exposed() const { return exposed_; }

  // Whether it has a private key under a passphrase. Decoding that asks the cipher.
  [[nodiscard]] bool encrypted() const;

  // PEM, DER or a JWK; with `expected`, also that algorithm's raw key or seed. Both halves are
  // checked, and the secret one is returned if it is there.
  [[nodiscard]] Key decode(const Algorithm* expected = nullptr) const;

  // Decodes the key. Need::kSecret refuses an exposed private key; otherwise the secret is dropped.
  [[nodiscard]] Key decode_for(Need need) const;

  // The public keys of a set: see parse_key_set(). None for any other file.
  [[nodiscard]] std::vector<Key> decode_set() const;

  // The public key that the file states. Quick, since a secret key is examined only if the file
  // states none. It never takes a passphrase.
  [[nodiscard]] Key decode_public_half() const;

 private:
  [[noreturn]] void refuse_exposed() const;

  std::string path_;
  KeyCipher& cipher_;
  SecretBytes content_;
  bool exposed_ = false;
};

// The text of a private key file. To encrypt it, call KeyCipher::prepare_to_encrypt() first.
SecretBytes private_key_pem(const Key& key, KeyCipher& cipher);
SecretBytes public_key_pem(const Key& key);

// Throws UsageError if a JWK cannot hold the key.
SecretBytes key_jwk(const Key& key, Need need);

}  // namespace gpusign
