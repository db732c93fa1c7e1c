// gpusign verify: gives each record a verdict.
#include <algorithm>
#include <charconv>
#include <utility>

#include "cli/job/batch_builder.h"
#include "cli/job/options.h"
#include "cli/job/signature_hint.h"
#include "cli/records/failed_record.h"
#include "cli/records/framing.h"
#include "cli/records/record_job.h"
#include "formats/json/string.h"

namespace gpusign {
namespace {

class Verifier : public Handler {
 public:
  Verifier(const VerifyOptions& options, KeySet& keys, MessageLoader messages, LookalikeHint& hint)
      : options_(options),
        given_(keys.given()),
        memo_(keys),
        messages_(std::move(messages)),
        hint_(hint) {
    for (size_t i = 0; i < kReasons.size(); ++i) {
      append_json_string(verdict_json_[i], name_of(kReasons[i].verdict));
      append_json_string(reason_json_[i], kReasons[i].name);
    }
  }

  void begin(Batch& batch) override {
    batch.operation = Operation::kVerify;
    batch_keys_.clear();
    messages_.clear();
  }

  size_t prepare(Entry& entry, Batch& batch) override {
    Attempt attempt{entry, batch};
    Fields& fields = attempt.fields;
    if (!fields.read(entry, Operation::kVerify) ||
        !read_algorithm(fields, name_, entry, attempt.named) ||
        (fields.message != nullptr &&
         !messages_.load(*fields.message, entry, batch, attempt.item)) ||
        !decode_into(batch, *fields.signature, entry, attempt.item.signature) ||
        (fields.key != nullptr && !name_.decode(*fields.key, entry))) {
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

  void conclude(Entry& entry, const Batch& batch) override {
    const auto first = [&](Status status) {
      const auto found = std::find_if(entry.items.begin(), entry.items.end(),
                                      [&](const Item& item) { return item.status == status; });
      return found != entry.items.end() ? &*found : nullptr;
    };
    if (first(Status::kOk) != nullptr) return;
    if (const Item* unreadable = first(Status::kUnreadable)) {
      MessageLoader::fail_unreadable(*unreadable, entry);
    } else if (first(Status::kBadSignature) != nullptr) {
      entry.fail(Reason::kBadSignature);
    } else if (const Item* refused = first(Status::kBadKey)) {
      entry.fail(Reason::kBadKey, describe_bad_key(batch, *refused));
    } else {
      throw EngineError("the engine left a record unchecked");
    }
  }

  void render(const Entry& entry, const Batch& batch, BlockWriter& writer) override {
    if (entry.reason == Reason::kBadSignature && !options_.job.quiet) {
      for (const Item& item : entry.items) hint_.consider(batch, item, entry.number);
    }
    if (options_.failures_only && entry.ok()) return;
    std::array<char, 20> digits;
    const char* end = std::to_chars(digits.begin(), digits.end(), entry.number).ptr;
    const auto reason = static_cast<size_t>(entry.reason);

    members_.clear();
    const Member* id = find_member(entry.members, Field::kId);
    if (id != nullptr) members_.push_back(*id);
    members_.push_back({Field::kOther, false, R"("n")", {digits.data(), end}});
    members_.push_back({Field::kOther, false, R"("verdict")", verdict_json_[reason]});
    if (!entry.ok()) members_.push_back({Field::kReason, false, {}, reason_json_[reason]});
    if (verdict_of(entry.reason) == Verdict::kError) {
      detail_json_.clear();
      append_json_string(detail_json_, entry.detail);
      members_.push_back({Field::kOther, false, R"("detail")", detail_json_});
    }
    write_outcome(members_, members_.size() - (id != nullptr ? 1 : 0), writer);
  }

 private:
  // A record in prepare(). It ends with an item for each key to try, or with a failed entry.
  struct Attempt {
    Entry& entry;
    Batch& batch;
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
  bool frame(Attempt& attempt, const Algorithm& algorithm, Entry& outcome) {
    const Algorithm* last = std::exchange(attempt.framed_for, nullptr);
    if (last == nullptr || last->features.context != algorithm.features.context ||
        last->features.external_mu != algorithm.features.external_mu) {
      attempt.framed = attempt.item;
      if (!framer_.frame(attempt.fields, algorithm, outcome, attempt.batch, attempt.framed)) {
        return false;
      }
    }
    attempt.framed_for = &algorithm;
    return true;
  }

  bool try_key(Attempt& attempt, const KnownKey& known) {
    return try_key(attempt, known, attempt.entry);
  }

  bool try_key(Attempt& attempt, const KnownKey& known, Entry& outcome) {
    const Algorithm& algorithm = *known.key.algorithm;
    return check_scheme(attempt.named, algorithm, outcome) && frame(attempt, algorithm, outcome) &&
           attempt.add_item(batch_keys_.add(attempt.batch, known, algorithm));
  }

  bool try_named_key(Attempt& attempt) {
    const KeyLookup& lookup = memo_.find(name_.text());
    return lookup.result == KeyLookup::kFound ? try_key(attempt, *lookup.known)
                                              : fail_lookup(lookup, attempt.entry);
  }

  bool fail_lookup(const KeyLookup& lookup, Entry& entry) const {
    if (lookup.result == KeyLookup::kNotGiven) return entry.fail(Reason::kUntrustedKey);
    if (lookup.result == KeyLookup::kUnusable) return entry.fail(Reason::kBadKey, lookup.problem);
    return entry.fail(Reason::kUnknownKey,
                      "the keyring has no key " + quote_name(name_.text()) + "; give it with -k");
  }

  bool try_given_keys(Attempt& attempt) {
    if (given_.empty()) {
      return attempt.entry.fail(
          Reason::kUnknownKey,
          R"(the record has no "key" or inline public key, and no -k was given)" +
              near_miss(attempt.entry.members,
                        {"key", "keyid", "pk", "pkhex", "pkb64", "pubkey", "publickey"}));
    }
    bool tried = false;
    Entry refusal;  // It counts only if no key can be tried.
    for (const KnownKey* known : given_) {
      const Algorithm& algorithm = *known->key.algorithm;
      if ((attempt.named == nullptr || attempt.named->scheme == algorithm.scheme) &&
          can_frame(attempt.fields, algorithm)) {
        tried |= try_key(attempt, *known, refusal);
      }
    }
    if (tried) return true;
    if (!refusal.ok()) return attempt.entry.fail(refusal.reason, std::move(refusal.detail));
    return try_key(attempt, *given_.front());  // It fails, and says why.
  }

  bool try_inline_key(Attempt& attempt) {
    Entry& entry = attempt.entry;
    if (!public_key_.decode(*attempt.fields.public_key, entry)) return false;
    if (options_.inline_keys && attempt.named != nullptr) {
      const Algorithm& algorithm = *attempt.named;
      return check_name_agrees(attempt) && frame(attempt, algorithm, entry) &&
             attempt.add_item(
                 batch_keys_.add_inline(attempt.batch, public_key_.bytes(), algorithm));
    }
    const KeyLookup& lookup = memo_.find(fingerprints_.of(public_key_.bytes()));
    if (lookup.result == KeyLookup::kUnusable) return entry.fail(Reason::kBadKey, lookup.problem);
    if (lookup.result != KeyLookup::kFound) {
      return options_.inline_keys ? entry.fail(Reason::kMalformed, R"(an inline key needs "alg")")
                                  : entry.fail(Reason::kUntrustedKey);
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
      return attempt.entry.fail(Reason::kBadKey,
                                R"("key" and the inline public key are different keys)");
    }
    return fail_lookup(lookup, attempt.entry);
  }

  const VerifyOptions& options_;
  std::span<const KnownKey* const> given_;
  KeyMemo memo_;
  MessageLoader messages_;
  LookalikeHint& hint_;
  ItemFramer framer_{messages_};
  BatchKeys batch_keys_;
  FingerprintMemo fingerprints_;
  Decoder name_;  // The record's `key`, once its `alg` has been read.
  Decoder public_key_;

  std::vector<Member> members_;
  std::array<std::string, kReasons.size()> verdict_json_;
  std::array<std::string, kReasons.size()> reason_json_;
  std::string detail_json_;
};

}  // namespace

Exit run_verify(const VerifyOptions& options) {
  KeySet keys(options.job.keyring, options.keys, Need::kPublic);
  const Root root(options.root);
  const OutputFormat format{Format::kJsonl, output_format_of(options.job).compressed};
  Job job({"verify", "valid", true}, options.job, format, &keys);
  if (ShardWriter* shard = job.shard()) {
    shard->add_option("--inline-keys", options.inline_keys);
    shard->add_option("--failures-only", options.failures_only);
  }
  LookalikeHint hint;
  job.run([&] {
    return std::make_unique<Verifier>(options, keys, MessageLoader(root, job.targets()), hint);
  });
  return job.finish();
}

}  // namespace gpusign
