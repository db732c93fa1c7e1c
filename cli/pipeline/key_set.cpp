#include "cli/pipeline/key_set.h"

#include <algorithm>

#include "cli/diagnostics.h"
#include "cli/key_cipher.h"

namespace gpusign {
namespace {

constexpr size_t kMaxAnswers = 16384;
constexpr size_t kMaxNameBytes = 255;  // A name is part of a file's name.

}  // namespace

KeySet::KeySet(const std::string& keyring, const std::vector<std::string>& arguments, Need need)
    : need_(need), keyring_(keyring) {
  for (const std::string& argument : arguments) {
    Key key = keyring_.resolve(argument, need);
    given_files_.push_back(key.path);
    const std::string name = key.name;
    const KnownKey*& known = given_by_text_[key.fingerprint];
    if (known == nullptr) {
      known = keep(std::move(key));
      given_.push_back(known);
    }
    if (!name.empty()) given_by_text_.emplace(name, known);
  }
  // To write over the passphrase is to lose the key.
  const std::string& passphrase_file = KeyCipher::of_process().passphrase_file();
  if (!passphrase_file.empty()) given_files_.push_back(passphrase_file);
}

const KnownKey* KeySet::keep(Key key) {
  LeafSupply* leaves = nullptr;
  if (key.algorithm->stateful() && !key.secret_key.empty()) {
    leaves = &supplies_.try_emplace(key.fingerprint, keyring_, key).first->second;
  }
  keys_.push_back({std::move(key), keys_.size() + 1, leaves});
  return &keys_.back();
}

KeyLookup KeySet::find(std::string_view text) {
  const bool by_fingerprint = is_fingerprint(text);
  std::string wanted = by_fingerprint ? lower_case(text) : std::string(text);
  if (given_.empty()) return find_in_keyring(wanted, need_);

  if (!by_fingerprint && !given_by_text_.contains(wanted)) {
    // The keyring may have this name for a key that was given in some other way.
    KeyLookup named = find_in_keyring(wanted, Need::kPublic);
    if (named.result != KeyLookup::kFound) return named;
    wanted = named.known->key.fingerprint;
    if (!given_by_text_.contains(wanted)) return {KeyLookup::kNotGiven, named.known, {}};
  }
  const auto given = given_by_text_.find(wanted);
  if (given == given_by_text_.end()) return {KeyLookup::kNotGiven, nullptr, {}};
  return {KeyLookup::kFound, given->second, {}};
}

KeyLookup KeySet::find_in_keyring(const std::string& text, Need need) {
  std::unique_lock lock(mutex_);
  if (const auto seen = from_keyring_.find(text); seen != from_keyring_.end()) return seen->second;
  // Checking a key costs more than using it, so workers load theirs side by side.
  lock.unlock();
  try {
    std::optional<Key> key = keyring_.find(text, need);
    if (!key) return {};
    lock.lock();
    if (!from_keyring_.contains(text)) {
      from_keyring_.emplace(text, KeyLookup{KeyLookup::kFound, keep(std::move(*key)), {}});
    }
    return from_keyring_.at(text);
  } catch (const UsageError& error) {
    return {KeyLookup::kUnusable, nullptr, error.what()};
  }
}

const KeyLookup& KeyMemo::find(std::string_view text) {
  static const KeyLookup kNoSuchKey;
  if (text.size() > kMaxNameBytes) return kNoSuchKey;
  if (last_answer_ != nullptr && text == last_text_) return *last_answer_;

  last_text_ = text;
  auto answer = answers_.find(last_text_);
  if (answer == answers_.end()) {
    if (answers_.size() == kMaxAnswers) answers_.clear();
    answer = answers_.emplace(last_text_, keys_.find(text)).first;
  }
  last_answer_ = &answer->second;
  return *last_answer_;
}

const std::string& FingerprintMemo::of(Bytes public_key) {
  if (fingerprint_.empty() || as_text(public_key) != public_key_) {
    public_key_ = as_text(public_key);
    fingerprint_ = fingerprint_of(public_key);
  }
  return fingerprint_;
}

bool spells_fingerprint(std::string_view text, std::string_view fingerprint) {
  return text == fingerprint ||
         std::equal(text.begin(), text.end(), fingerprint.begin(), fingerprint.end(),
                    [](char a, char b) { return lower_case(a) == b; });
}

}  // namespace gpusign
