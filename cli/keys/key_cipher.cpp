#include "cli/keys/key_cipher.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "cli/system/descriptor.h"
#include "cli/system/errors.h"
#include "cli/terminal/passphrase.h"
#include "formats/asn1/der.h"
#include "formats/keys/key_file.h"
#include "formats/text/unicode.h"
#include "gpu/api/random_streams.h"

namespace gpusign {
namespace {

constexpr uint64_t kIterations = 600'000;
constexpr size_t kSaltBytes = 16;
constexpr int kMaxTries = 3;
constexpr const char* kNoTerminal =
    "there is no terminal to ask on; use --passphrase-file or --passphrase-fd";

void check(bool succeeded, std::string_view what) {
  if (!succeeded) throw std::runtime_error("libcrypto cannot compute " + std::string(what));
}

SecretBytes run_derivation(Bytes passphrase, const KeyDerivation& how) {
  SecretBytes key(how.key_bytes);
  const char* text = passphrase.empty() ? "" : as_text(passphrase).data();
  if (how.digest.empty()) {
    check(EVP_PBE_scrypt(text, passphrase.size(), how.salt.data(), how.salt.size(), how.cost,
                         how.block_size, how.parallelism, 2 * kMaxScryptBytes, key.data(),
                         key.size()) == 1,
          "scrypt");
  } else {
    const EVP_MD* digest = EVP_get_digestbyname(std::string(how.digest).c_str());
    check(digest != nullptr &&
              PKCS5_PBKDF2_HMAC(text, static_cast<int>(passphrase.size()), how.salt.data(),
                                static_cast<int>(how.salt.size()), static_cast<int>(how.cost),
                                digest, static_cast<int>(key.size()), key.data()) == 1,
          "PBKDF2");
  }
  return key;
}

enum Direction : uint8_t { kDecrypt = 0, kEncrypt = 1 };

// Empty if the padding is wrong.
SecretBytes run_cipher(const EncryptedKey& how, Bytes key, Direction direction, Bytes input) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context(EVP_CIPHER_CTX_new(),
                                                                           EVP_CIPHER_CTX_free);
  const EVP_CIPHER* cipher = EVP_get_cipherbyname(std::string(how.cipher).c_str());
  SecretBytes output(input.size() + EVP_MAX_BLOCK_LENGTH);
  int size = 0;
  check(context && cipher != nullptr &&
            EVP_CipherInit_ex(context.get(), cipher, nullptr, key.data(), how.iv.data(),
                              direction) == 1 &&
            EVP_CipherUpdate(context.get(), output.data(), &size, input.data(),
                             static_cast<int>(input.size())) == 1,
        how.cipher);
  int last = 0;
  const bool padded = EVP_CipherFinal_ex(context.get(), &output[size], &last) == 1;
  check(padded || direction == kDecrypt, how.cipher);
  output.resize(padded ? size + last : 0);
  return output;
}

// One wrong passphrase in 256 gives good padding, but hardly this too.
bool is_pkcs8(Bytes plain) {
  try {
    der::Reader reader(plain);
    const bool has_version = reader.read_sequence().next_is(der::kInteger);
    reader.expect_end();
    return has_version;
  } catch (const der::Error&) {
    return false;
  }
}

// What an editor or a shell has added to the visible passphrase. Null if nothing.
const char* invisible_bytes(Bytes passphrase) {
  const std::string_view text = as_text(passphrase);
  if (text.starts_with(kUtf8Mark)) return "begins with a byte-order mark";
  const bool is_utf16 =
      has_utf16_mark(text) || 4 * static_cast<size_t>(std::ranges::count(text, '\0')) > text.size();
  return is_utf16 ? "is in UTF-16" : nullptr;
}

SecretBytes read_given(const PassphraseOptions& options) {
  if (const std::optional<int> fd = options.descriptor) {
    return read_passphrase(*fd, "descriptor " + std::to_string(*fd));
  }
  if (options.file == "-") return read_passphrase(STDIN_FILENO, "standard input");
  const Descriptor file(open(options.file.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC));
  if (!file) throw_path_failure("read", options.file);
  return read_passphrase(file.get(), options.file);
}

}  // namespace

KeyCipher::KeyCipher(const PassphraseOptions& options) {
  if (options.file.empty() && !options.descriptor) return;
  if (!options.file.empty() && options.descriptor) {
    throw UsageError("give --passphrase-file or --passphrase-fd, not both");
  }
  const SecretBytes line = read_given(options);
  // A line may end in CRLF. OpenSSL keeps the CR, so its keys get a second try.
  if (as_text(line).ends_with('\r')) passphrases_.emplace_back(line.begin(), line.end() - 1);
  passphrases_.push_back(line);
  given_ = true;
  const bool has_name = !options.descriptor && options.file != "-";
  file_ = has_name ? options.file
                   : "/dev/fd/" + std::to_string(options.descriptor.value_or(STDIN_FILENO));
}

bool KeyCipher::took_unused_line_from(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!given_ || last_right_) return false;
  const std::optional<struct stat> source = status_of(file_);
  const std::optional<struct stat> input = path == "-" ? status_of(STDIN_FILENO) : status_of(path);
  return source && input && source->st_dev == input->st_dev && source->st_ino == input->st_ino;
}

Bytes KeyCipher::derive(size_t passphrase, const KeyDerivation& derivation) {
  for (const Derived& known : derived_) {
    if (known.passphrase == passphrase && known.derivation == derivation) return known.key;
  }
  derived_.push_back(
      {passphrase, derivation, run_derivation(passphrases_[passphrase], derivation)});
  return derived_.back().key;
}

std::optional<SecretBytes> KeyCipher::try_passphrase(size_t passphrase, const EncryptedKey& key) {
  SecretBytes plain = run_cipher(key, derive(passphrase, key.derivation), kDecrypt, key.ciphertext);
  if (!is_pkcs8(plain)) return std::nullopt;
  last_right_ = passphrase;
  return plain;
}

SecretBytes KeyCipher::decrypt(const EncryptedKey& key, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  for (size_t known = 0; known < passphrases_.size(); ++known) {
    if (auto plain = try_passphrase(known, key)) return std::move(*plain);
  }
  if (!given_ && !asked_in_vain_) {
    asked_in_vain_ = true;  // Until shown otherwise: ending the input also gives up.
    for (int tries = 0; tries < kMaxTries; ++tries) {
      std::optional<SecretBytes> typed =
          ask_passphrase((tries == 0 ? "Passphrase for " : "Wrong. Passphrase for ") + name + ": ");
      if (!typed) {
        asked_in_vain_ = false;
        throw KeyFileError(std::string("the key is encrypted, and ") + kNoTerminal);
      }
      passphrases_.push_back(std::move(*typed));
      if (auto plain = try_passphrase(passphrases_.size() - 1, key)) {
        asked_in_vain_ = false;
        return std::move(*plain);
      }
      passphrases_.pop_back();
      derived_.pop_back();
    }
  }
  const char* invisible = given_ ? invisible_bytes(passphrases_.front()) : nullptr;
  throw KeyFileError("the passphrase is wrong, or the encrypted key is damaged" +
                     (invisible != nullptr ? std::string("; the passphrase ") + invisible : ""));
}

void KeyCipher::keep_passphrase() {
  const std::scoped_lock lock(mutex_);
  for_encrypting_ = last_right_;
  kept_ = true;
}

size_t KeyCipher::choose_new_passphrase() {
  if (given_) return 0;
  std::optional<SecretBytes> typed = ask_passphrase("New passphrase: ");
  if (!typed) throw UsageError(std::string("encrypting needs a passphrase, and ") + kNoTerminal);
  if (!typed->empty() && ask_passphrase("The same again: ") != typed) {
    throw UsageError("the two passphrases differ");
  }
  passphrases_.push_back(std::move(*typed));
  return passphrases_.size() - 1;
}

void KeyCipher::prepare_to_encrypt() {
  const std::scoped_lock lock(mutex_);
  if (!for_encrypting_) for_encrypting_ = choose_new_passphrase();
  if (passphrases_[*for_encrypting_].empty()) {
    throw UsageError("the passphrase is empty, and would protect nothing");
  }
  salt_.resize(kSaltBytes);
  system_random(salt_);
}

EncryptedKey KeyCipher::encrypt(Bytes pkcs8) {
  const std::scoped_lock lock(mutex_);
  if (salt_.empty() || !for_encrypting_) throw std::logic_error("no passphrase to encrypt with");
  // Not in prepare_to_encrypt(): keygen may yet find its key there, under this very passphrase.
  const char* invisible = kept_ ? nullptr : invisible_bytes(passphrases_[*for_encrypting_]);
  if (invisible != nullptr) {
    throw UsageError(std::string("the new passphrase ") + invisible +
                     ", so typing it would not open the key; save it as UTF-8 with no mark");
  }
  EncryptedKey key = {{.salt = salt_, .digest = "SHA256", .cost = kIterations, .key_bytes = 32},
                      "AES-256-CBC",
                      std::vector<uint8_t>(16),
                      {}};
  system_random(key.iv);
  const SecretBytes sealed =
      run_cipher(key, derive(*for_encrypting_, key.derivation), kEncrypt, pkcs8);
  key.ciphertext.assign(sealed.begin(), sealed.end());
  return key;
}

}  // namespace gpusign
