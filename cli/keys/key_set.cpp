#include "cli/keys/key_set.h"

#include <algorithm>

#include "cli/system/errors.h"
#include "formats/keys/jwk.h"

namespace gpusign {
namespace {

constexpr size_t kMaxAnswers = 16384;
constexpr size_t kMaxNameBytes = 255;  // A name is part of a file's name.

size_t bytes_of(const KnownKey& known) {
  const Key& key = known.key;
  const size_t tree = known.leaves ? size_t{64} * key.algorithm->leaves() : 0;
  return 2 * sizeof known + key.path.size() + key.public_key.size() + key.secret_key.size() + tree;
}

}  // namespace

KeySet::KeySet(const Keyring& keyring, const std::vector<std::string>& arguments, Need need,
               size_t max_held_bytes)
    : need_(need), max_held_bytes_(max_held_bytes), keyring_(keyring) {
  for (const std::string& argument : arguments) {
    for (Key& key : keyring_.resolve_all(argument, need)) give(std::move(key));
  }
  // To write over the passphrase is to lose the key.
  const std::string& passphrase_file = keyring.cipher().passphrase_file();
  if (!passphrase_file.empty()) given_files_.push_back(passphrase_file);
}

void KeySet::give(Key key) {
  given_files_.push_back(key.path);
  const std::string name = key.name;
  Shared& known = given_by_text_[key.fingerprint];
  if (known == nullptr) {
    known = adopt(std::move(key));
    given_.push_back(known.get());
  } else if (need_ == Need::kSecret && key.prehash_oid != known->key.prehash_oid) {
    throw UsageError(known->key.path + " and " + key.path +
                     " are one key, for pure and for pre-hash signatures; give only one");
  }
  if (!name.empty()) given_by_text_.emplace(name, known);
}

KeySet::Shared KeySet::adopt(Key key) {
  const auto known = std::make_shared<KnownKey>();
  if (key.algorithm->stateful() && !key.secret_key.empty()) {
    Supply& supply = supplies_[key.fingerprint];
    known->leaves = supply.held.lock();
    if (!known->leaves) known->leaves = std::make_shared<LeafSupply>(keyring_, key, supply.seen);
    supply.held = known->leaves;
  }
  const std::string identity = key.fingerprint + std::string(key.algorithm->name) + key.prehash_oid;
  known->cache_id = cache_ids_.try_emplace(identity, cache_ids_.size() + 1).first->second;
  known->key = std::move(key);
  return known;
}

// Records often go round their keys in turn, where to drop the oldest would miss every time.
void KeySet::hold(Shared known) {
  held_bytes_ += bytes_of(*known);
  while (held_bytes_ > max_held_bytes_ && !held_.empty()) {
    std::swap(held_[victims_() % held_.size()], held_.back());
    held_bytes_ -= bytes_of(*held_.back());
    held_.pop_back();
  }
  held_.push_back(std::move(known));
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

std::string_view KeySet::name_for_kid(std::string_view kid) {
  if (kid.empty()) return kid;
  std::call_once(kids_indexed_, [this] { index_kids(); });
  const auto found = by_kid_.find(kid);
  return found != by_kid_.end() ? found->second : kid;
}

void KeySet::index_kids() {
  const auto add = [this](const Key& key) {
    if (jose_name(key.oid()).empty()) return;
    for (const std::string& kid : {thumbprint_of(key.oid(), key.public_key), key.kid}) {
      std::string& fingerprint = by_kid_.try_emplace(kid, key.fingerprint).first->second;
      if (fingerprint != key.fingerprint) fingerprint.clear();
    }
  };
  for (const KnownKey* known : given_) add(known->key);
  if (!given_.empty()) return;
  for (const std::string& name : keyring_.names()) {
    if (const KeyLookup lookup = find_in_keyring(name, need_); lookup.known) add(lookup.known->key);
  }
}

KeyLookup KeySet::find_in_keyring(const std::string& text, Need need) {
  std::unique_lock lock(mutex_);
  if (const auto seen = from_keyring_.find(text); seen != from_keyring_.end()) {
    if (Shared known = seen->second.lock()) return {KeyLookup::kFound, std::move(known), {}};
  }
  // Checking a key costs more than using it, so workers load theirs side by side.
  lock.unlock();
  try {
    std::optional<Key> key = keyring_.find(text, need);
    if (!key) return {};
    lock.lock();
    Shared known = from_keyring_[text].lock();
    if (!known) {
      from_keyring_[text] = known = adopt(std::move(*key));
      hold(known);
    }
    return {KeyLookup::kFound, std::move(known), {}};
  } catch (const UsageError& error) {
    return {KeyLookup::kUnusable, nullptr, error.what()};
  }
}

const KeyLookup& KeyMemo::find(std::string_view text) {
  static const KeyLookup kNoSuchKey;
  if (text.size() > kMaxNameBytes) return kNoSuchKey;
  if (text == last_text_) return last_;
  if (answers_.size() == kMaxAnswers) answers_.clear();
  last_text_ = text;
  const auto [place, is_new] = answers_.try_emplace(*last_text_);
  Answer& answer = place->second;
  last_ = answer.lookup;
  if (answer.known) last_.known = answer.known->lock();
  if (is_new || (answer.known && !last_.known)) {
    last_ = keys_.find(text);
    answer = {{last_.result, nullptr, last_.problem}, std::nullopt};
    if (last_.known) answer.known = last_.known;
  }
  return last_;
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
