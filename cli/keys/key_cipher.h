// Encrypts and decrypts private keys under the passphrases of this process.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "formats/keys/encrypted_key.h"

namespace gpusign {

struct PassphraseOptions {
  std::string file;  // "-" is standard input.
  std::optional<int> descriptor;
};

// Thread-safe. A key is derived once for each passphrase and salt, and all that one process
// encrypts shares a salt: a thousand keys made together cost one derivation to make, and one to
// use.
class KeyCipher {
 public:
  // Reads the passphrase at once, since records may follow it on the same descriptor. If the
  // options name none, the terminal is asked when one is needed.
  explicit KeyCipher(const PassphraseOptions& options);
  [[nodiscard]] bool has_given_passphrase() const { return given_; }
  // A path to where it was read from; empty if none was given.
  [[nodiscard]] const std::string& passphrase_file() const { return file_; }
  // Whether it came from the stream at `path` ("-" is standard input) and has opened no key. Then
  // that line may well have been a record.
  [[nodiscard]] bool took_unused_line_from(const std::string& path);

  // Gives PKCS#8 in DER, or throws KeyFileError. `name` is for the prompt.
  SecretBytes decrypt(const EncryptedKey& key, const std::string& name);

  // Chooses, for encrypting, the passphrase that decrypt() last succeeded with.
  void keep_passphrase();
  // Asks for a new passphrase unless one is chosen or given. Throws UsageError if none comes.
  void prepare_to_encrypt();
  // Follows prepare_to_encrypt(). Throws UsageError for a new passphrase in UTF-16, or with a
  // byte-order mark.
  EncryptedKey encrypt(Bytes pkcs8);

 private:
  struct Derived {
    size_t passphrase;
    KeyDerivation derivation;
    SecretBytes key;
  };

  Bytes derive(size_t passphrase, const KeyDerivation& derivation);
  std::optional<SecretBytes> try_passphrase(size_t passphrase, const EncryptedKey& key);
  size_t choose_new_passphrase();

  bool given_ = false;
  std::string file_;

  std::mutex mutex_;  // Guards what follows, and the terminal.
  std::vector<SecretBytes> passphrases_;
  std::deque<Derived> derived_;
  std::optional<size_t> last_right_;
  std::optional<size_t> for_encrypting_;
  bool kept_ = false;  // That passphrase is the one that the key already had.
  std::vector<uint8_t> salt_;
  bool asked_in_vain_ = false;  // Then the next key is not asked about, nor the thousandth.
};

}  // namespace gpusign
