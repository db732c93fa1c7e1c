#include "cli/records/verifier.h"

#include <algorithm>
#include <utility>

#include "cli/records/fast_path.h"
#include "cli/records/item_maker.h"
#include "formats/json/member_text.h"

namespace gpusign {
namespace {

class Verifier : public Handler {
 public:
  explicit Verifier(VerifierSetup& setup)
      : setup_(setup),
        given_(setup.keys.given()),
        memo_(setup.keys),
        fast_path_(given_, memo_),
        items_(setup.root, setup.outputs) {}

  void begin(BatchBuilder& /*batch*/) override {
    items_.clear();
    fast_path_.clear();
  }

  FastPath* fast_path() override { return &fast_path_; }

  size_t prepare(PendingRecord& record, BatchBuilder& batch) override {
    Attempt attempt{record, batch};
    Fields& fields = attempt.fields;
    if (!fields.read(record, Operation::kVerify) ||
        !read_algorithm(fields, name_, record, attempt.named) ||
        !items_.load(fields, record, batch, attempt.item) ||
        !decode_into(batch, *fields.signature, record, attempt.item.signature) ||
        (fields.key != nullptr && !name_.decode(*fields.key, record))) {
      return 0;
    }
    if (fields.public_key != nullptr) {
      try_inline_key(attempt);
    } else if (fields.key != nullptr) {
      try_named_key(attempt);
    } else {
      try_given_keys(attempt);
    }
    return 0;
  }

  void conclude(PendingRecord& record, const BatchBuilder& batch) override {
    const auto first = [&](Status status) {
      const auto found = std::find_if(record.items.begin(), record.items.end(),
                                      [&](const Item& item) { return item.status == status; });
      return found != record.items.end() ? &*found : nullptr;
    };
    if (first(Status::kOk) != nullptr || !check_codings(record, batch)) return;
    if (const Item* unreadable = first(Status::kUnreadable)) {
      record.fail(ItemMaker::why_unreadable(*unreadable));
    } else if (first(Status::kBadSignature) != nullptr) {
      record.fail(Reason::kBadSignature);
    } else {
      record.fail(Reason::kBadKey, describe_bad_key(batch, record.items.front()));
    }
  }

  void render(const PendingRecord& record, const BatchBuilder& batch, Page& page) override {
    if (record.reason == Reason::kBadSignature && !setup_.quiet) {
      for (const Item& item : record.items) setup_.hint.consider(batch, item, record.number);
    }
    id_.clear();
    if (const Member* id = find_member(record.members, Field::kId)) {
      append_members(id_, {id, 1});
      id_.push_back(',');
    }
    page.add_verdict(id_.view(), record.number, "", record);
  }

 private:
  // A record in prepare(). It ends with an item for each key to try, or with a failed record.
  struct Attempt {
    PendingRecord& record;
    BatchBuilder& batch;
    Fields fields = {};
    const Algorithm* named = nullptr;
    Item item = {};  // With the message as the record has it.
    Item framed = {};
    const Algorithm* framed_for = nullptr;

    bool add_item(uint32_t key) {
      framed.key = key;
      batch.items.push_back(framed);
      return true;
    }
  };

  // A run of keys that frame alike shares one pre-hash. A failure goes to `outcome`.
  bool frame(Attempt& attempt, const Algorithm& algorithm, PendingRecord& outcome) {
    const Algorithm* last = std::exchange(attempt.framed_for, nullptr);
    if (last == nullptr || last->features != algorithm.features) {
      attempt.framed = attempt.item;
      if (!items_.frame(attempt.fields, algorithm, outcome, attempt.batch, attempt.framed)) {
        return false;
      }
    }
    attempt.framed_for = &algorithm;
    return true;
  }

  bool try_key(Attempt& attempt, const KnownKey& known) {
    return try_key(attempt, known, attempt.record);
  }

  bool try_key(Attempt& attempt, const KnownKey& known, PendingRecord& outcome) {
    const Algorithm& algorithm = *known.key.algorithm;
    return check_scheme(attempt.named, algorithm, outcome) && frame(attempt, algorithm, outcome) &&
           attempt.add_item(attempt.batch.add_key(known, algorithm));
  }

  bool try_named_key(Attempt& attempt) {
    const KeyLookup& lookup = memo_.find(name_.text());
    return lookup.result == KeyLookup::kFound ? try_key(attempt, *lookup.known)
                                              : fail_lookup(lookup, attempt.record);
  }

  bool fail_lookup(const KeyLookup& lookup, PendingRecord& record) const {
    if (lookup.result == KeyLookup::kNotGiven) return record.fail(Reason::kUntrustedKey);
    if (lookup.result == KeyLookup::kUnusable) return record.fail(Reason::kBadKey, lookup.problem);
    return record.fail(Reason::kUnknownKey,
                       "the keyring has no key " + quote_name(name_.text()) + "; give it with -k");
  }

  bool try_given_keys(Attempt& attempt) {
    if (given_.empty()) {
      return attempt.record.fail(
          Reason::kUnknownKey,
          R"(the record has no "key" or inline public key, and no -k was given)" +
              near_miss(attempt.record.members,
                        {"key", "keyid", "pk", "pkhex", "pkb64", "pubkey", "publickey"}));
    }
    bool tried = false;
    PendingRecord refusal;  // It counts only if no key can be tried.
    for (const KnownKey* known : given_) {
      const Algorithm& algorithm = *known->key.algorithm;
      if ((attempt.named == nullptr || attempt.named->scheme == algorithm.scheme) &&
          can_frame(attempt.fields, algorithm)) {
        tried |= try_key(attempt, *known, refusal);
      }
    }
    if (tried) return true;
    if (!refusal.ok()) return attempt.record.fail(refusal.reason, std::move(refusal.detail));
    return try_key(attempt, *given_.front());  // It fails, and says why.
  }

  bool try_inline_key(Attempt& attempt) {
    PendingRecord& record = attempt.record;
    if (!public_key_.decode(*attempt.fields.public_key, record)) return false;
    if (setup_.inline_keys && attempt.named != nullptr) {
      const Algorithm& algorithm = *attempt.named;
      return check_name_agrees(attempt) && frame(attempt, algorithm, record) &&
             attempt.add_item(attempt.batch.add_key(public_key_.bytes(), algorithm));
    }
    const KeyLookup& lookup = memo_.find(fingerprints_.of(public_key_.bytes()));
    if (lookup.result == KeyLookup::kUnusable) return record.fail(Reason::kBadKey, lookup.problem);
    if (lookup.result != KeyLookup::kFound) {
      return setup_.inline_keys ? record.fail(Reason::kMalformed, R"(an inline key needs "alg")")
                                : record.fail(Reason::kUntrustedKey);
    }
    const KnownKey& known = *lookup.known;
    return check_name_agrees(attempt) && try_key(attempt, known);
  }

  // A reader takes `key` for the signer, so it must be the inline key that did the signing.
  bool check_name_agrees(Attempt& attempt) {
    if (attempt.fields.key == nullptr) return true;
    const std::string& fingerprint = fingerprints_.of(public_key_.bytes());
    if (spells_fingerprint(name_.text(), fingerprint)) return true;
    const KeyLookup& lookup = memo_.find(name_.text());
    if (lookup.known != nullptr && lookup.known->key.fingerprint == fingerprint) return true;
    if (lookup.result == KeyLookup::kFound ||
        (lookup.result == KeyLookup::kUnknown && is_fingerprint(name_.text()))) {
      return attempt.record.fail(Reason::kBadKey,
                                 R"("key" and the inline public key are different keys)");
    }
    return fail_lookup(lookup, attempt.record);
  }

  VerifierSetup& setup_;
  std::span<const KnownKey* const> given_;
  KeyMemo memo_;
  FastPath fast_path_;
  ItemMaker items_;
  FingerprintMemo fingerprints_;
  Decoder name_;  // The record's `key`, once its `alg` has been read.
  Decoder public_key_;
  Buffer id_;
};

}  // namespace

std::unique_ptr<Handler> make_verifier(VerifierSetup& setup) {
  return std::make_unique<Verifier>(setup);
}

}  // namespace gpusign
