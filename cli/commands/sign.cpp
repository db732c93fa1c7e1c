// gpusign sign: adds a signature to each record.
#include "cli/commands/commands.h"
#include "cli/job/batch_builder.h"
#include "cli/job/options.h"
#include "cli/records/failed_record.h"
#include "cli/records/fields.h"
#include "cli/records/item_maker.h"
#include "cli/records/record_worker.h"
#include "cli/records/token_signer.h"
#include "cli/shards/shards.h"
#include "formats/shard/note.h"
#include "formats/text/unicode.h"

namespace gpusign {
namespace {

constexpr JobKind kSign = {"sign", JobKind::kRecords, "signed"};
constexpr JobKind kSignTokens = {"sign", JobKind::kTokens, "signed", "record", "--format jws"};

struct SignOptions : JobOptions {
  std::vector<std::string> keys;
  std::string root = ".";
  bool deterministic = false;
  bool lines = false;
  bool tokens = false;
  std::string typ;
};

// With a floating-point sampler, two signatures of one hash that differ by a rounding give away the
// key.
std::string why_not_deterministic(const Algorithm& algorithm) {
  if (algorithm.stateful()) {
    return "--deterministic is not possible with " + std::string(algorithm.name) +
           ", which uses a new index for every signature";
  }
  return "--deterministic is not safe with " + std::string(algorithm.name) +
         ", which needs fresh randomness for every signature";
}

// A field that means nothing to gpusign, and that a reader may wrongly take for signed.
bool is_users_own(const Member& member) {
  return member.field == Field::kOther && !is_shard_note(member) &&
         !is_framing_name(member.name.substr(1, member.name.size() - 2));
}

class Signer : public Handler {
 public:
  Signer(const SignOptions& options, const Job& job, KeySet& keys, const Root& root)
      : options_(options),
        is_part_(!job.part_name.empty()),
        given_(keys.given()),
        memo_(keys),
        items_(root, job.outputs) {}

  void begin(BatchBuilder& batch) override {
    batch.operation = Operation::kSign;
    batch.deterministic = options_.deterministic;
    items_.clear();
  }

  size_t prepare(PendingRecord& record, BatchBuilder& batch) override {
    Fields fields;
    const Algorithm* named = nullptr;
    Item item;
    if (!fields.read(record, Operation::kSign) ||
        !read_algorithm(fields, decoder_, record, named) ||
        !items_.load(fields, record, batch, item)) {
      return 0;
    }
    const bool has_key = fields.secret_key != nullptr
                             ? use_inline_key(fields, named, record, batch, item)
                             : use_known_key(fields, named, record, batch, item);
    if (!has_key) return 0;
    const BatchKey& key = batch.keys[item.key];
    if (!items_.frame(fields, *key.algorithm, record, batch, item)) return 0;
    const KnownKey* known = batch.known(item);
    if (known != nullptr && !known->key.prehash_oid.empty() &&
        item.framing != Framing::kPrehashed) {
      record.fail(Reason::kUnsupported, why_prehash_only(known->key));
      return 0;
    }
    batch.items.push_back(item);
    return key.algorithm->signature_bytes +
           (key.wants_public_key ? key.algorithm->public_key_bytes : 0);
  }

  void conclude(PendingRecord& record, const BatchBuilder& batch) override {
    const Item& item = record.items.front();
    const BatchKey& key = batch.keys[item.key];
    if (const std::string* refusal = batch.why_no_leaf(item)) {
      record.fail(Reason::kBadKey, *refusal);
    } else if (item.status == Status::kUnreadable) {
      record.fail(ItemMaker::why_unreadable(item));
    } else if (item.status == Status::kBadKey) {
      record.fail(Reason::kBadKey, describe_bad_key(batch, item));
    } else if (!key.wants_public_key || check_claims(batch.output_at(key.public_key), record)) {
      collect_signed(record, batch);
      check_size(members_, record);
    }
  }

  void render(const PendingRecord& record, const BatchBuilder& /*batch*/, Page& page) override {
    page.count(record);
    if (record.ok()) {
      page.writer.add(members_);
      page.tally.partly_signed += std::ranges::any_of(members_, is_users_own) ? 1 : 0;
    } else {
      collect_failed(record);
      write_failure(record, members_, page.writer);
    }
  }

 private:
  bool check_deterministic(const Algorithm& algorithm, PendingRecord& record) const {
    return !options_.deterministic || algorithm.features.deterministic ||
           record.fail(Reason::kUnsupported, why_not_deterministic(algorithm));
  }

  bool use_inline_key(const Fields& fields, const Algorithm* named, PendingRecord& record,
                      BatchBuilder& batch, Item& item) {
    if (named == nullptr) return record.fail(Reason::kMalformed, R"(an inline key needs "alg")");
    if (named->stateful()) {
      return record.fail(Reason::kUnsupported,
                         "an inline secret key is never taken: " + why_no_copy(*named));
    }
    if (!check_deterministic(*named, record) || !decoder_.decode(*fields.secret_key, record)) {
      return false;
    }
    item.key = batch.add_key(decoder_.bytes(), *named);
    return true;
  }

  bool use_known_key(const Fields& fields, const Algorithm* named, PendingRecord& record,
                     BatchBuilder& batch, Item& item) {
    const KnownKey* known = select_key(fields, record);
    if (known == nullptr) return false;
    const Algorithm& own = *known->key.algorithm;
    if (!check_scheme(named, own, record) || !check_deterministic(own, record)) return false;
    if (known->leaves != nullptr && is_part_) {
      return record.fail(Reason::kUnsupported, why_not_in_parts(known->key));
    }
    if (known->key.secret_key.empty()) {
      return record.fail(Reason::kBadKey,
                         "the keyring has only the public half of " + quote_name(known->key.name));
    }
    item.key = batch.add_key(*known, named != nullptr ? *named : own);
    return true;
  }

  // Null if the record failed.
  const KnownKey* select_key(const Fields& fields, PendingRecord& record) {
    const KnownKey* known = nullptr;
    if (fields.key != nullptr) {
      if (!decoder_.decode(*fields.key, record)) return nullptr;
      known = look_up(decoder_.text(), record);
      if (known == nullptr) return nullptr;
    }
    if (fields.public_key != nullptr) {
      if (!decoder_.decode(*fields.public_key, record)) return nullptr;
      if (known == nullptr) return look_up_public_half(record);
      if (as_text(known->key.public_key) == decoder_.text()) return known;
      record.fail(Reason::kBadKey, R"("key" and the inline public key are different keys)");
      return nullptr;
    }
    if (known != nullptr) return known;
    if (given_.size() == 1) return given_.front();
    record.fail(Reason::kUnknownKey,
                std::string(given_.empty() ? R"(the record has no "key", and no -k was given)"
                                           : R"(with several -k, the record needs a "key")") +
                    near_miss(record.members,
                              {"key", "keyid", "sk", "skhex", "skb64", "secretkey", "privatekey"}));
    return nullptr;
  }

  const KnownKey* look_up(std::string_view text, PendingRecord& record) {
    const KeyLookup& lookup = memo_.find(text);
    if (lookup.result == KeyLookup::kFound) return lookup.known.get();
    if (lookup.result == KeyLookup::kUnusable) {
      record.fail(Reason::kBadKey, lookup.problem);
    } else if (given_.empty()) {
      record.fail(Reason::kUnknownKey, "the keyring has no key " + quote_name(text));
    } else {
      record.fail(Reason::kUnknownKey, "the record's key " + quote_name(text) +
                                           " was not given with -k; give it, or remove it from "
                                           "the record to sign with another");
    }
    return nullptr;
  }

  const KnownKey* look_up_public_half(PendingRecord& record) {
    const KnownKey* known = look_up(fingerprints_.of(decoder_.bytes()), record);
    if (known == nullptr) {
      record.detail += "; the inline key is public, and signing needs the private key";
    }
    return known;
  }

  // What else the record says about its inline secret key must be true. A name is only a label.
  bool check_claims(Bytes public_key, PendingRecord& record) {
    Fields fields;
    fields.read(record, Operation::kSign);
    if (fields.public_key != nullptr) {
      if (!decoder_.decode(*fields.public_key, record)) return false;
      if (decoder_.text() != as_text(public_key)) {
        return record.fail(Reason::kBadKey, "the inline public key is not that of the secret key");
      }
    }
    if (fields.key == nullptr) return true;
    if (!decoder_.decode(*fields.key, record)) return false;
    return !is_fingerprint(decoder_.text()) ||
           spells_fingerprint(decoder_.text(), fingerprints_.of(public_key)) ||
           record.fail(Reason::kBadKey, R"("key" is not the fingerprint of the inline secret key)");
  }

  static bool is_replaced(Field field, bool gets_public_key, bool had_error) {
    switch (field) {
      case Field::kKey:
      case Field::kAlg:
      case Field::kSigB64:
      case Field::kSigHex: return true;
      case Field::kPkHex:
      case Field::kPkB64: return gets_public_key;
      case Field::kError:
      case Field::kReason: return had_error;
      default: return false;
    }
  }

  void collect_signed(const PendingRecord& record, const BatchBuilder& batch) {
    const Item& item = record.items.front();
    const BatchKey& key = batch.keys[item.key];
    const KnownKey* known = batch.known(item);
    const bool had_error = carries_our_error(record.members);
    members_.clear();
    for (const Member& member : record.members) {
      if (!is_replaced(member.field, known == nullptr, had_error) && !holds_secret_key(member)) {
        members_.push_back(member);
      }
    }
    const Bytes public_key = known == nullptr ? batch.output_at(key.public_key) : Bytes();
    set(Field::kKey, known != nullptr ? known->key.fingerprint : fingerprints_.of(public_key));
    set(Field::kAlg, key.algorithm->name);
    if (known == nullptr) set(Field::kPkB64, as_text(public_key));
    set(Field::kSigB64, as_text(batch.output_at(item.signature)));
  }

  void set(Field field, std::string_view bytes) { members_.push_back({field, true, {}, bytes}); }

  void collect_failed(const PendingRecord& record) {
    if (record.damaged) {
      members_ = unambiguous_members(record.members);
    } else {
      members_.assign(record.members.begin(), record.members.end());
    }
    std::erase_if(members_, [&](const Member& member) {
      return member.field == Field::kSigB64 || member.field == Field::kSigHex ||
             member.field == Field::kError || member.field == Field::kReason ||
             holds_secret_key(member) || may_be_misplaced_key(member, record.members);
    });
  }

  const SignOptions& options_;
  const bool is_part_;
  std::span<const KnownKey* const> given_;
  KeyMemo memo_;
  ItemMaker items_;
  FingerprintMemo fingerprints_;
  Decoder decoder_;
  std::vector<Member> members_;  // Those of the record that was concluded last.
};

Exit run_sign(const SignOptions& options, const Context& context) {
  if (options.lines && options.keys.size() != 1) {
    throw UsageError("--lines needs exactly one -k, since a line cannot name its key");
  }
  if (!options.typ.empty() && !options.tokens) throw UsageError("--typ goes with --format jws");
  if (!is_utf8(options.typ)) throw UsageError("--typ is not UTF-8");
  KeySet keys(context.keyring, options.keys, Need::kSecret);
  for (const KnownKey* known : keys.given()) {
    const Algorithm& algorithm = *known->key.algorithm;
    if (options.deterministic && !algorithm.features.deterministic) {
      throw UsageError(why_not_deterministic(algorithm));
    }
  }
  const Root root(options.root);
  std::optional<TokenSignerSetup> tokens;
  if (options.tokens) tokens.emplace(keys, options.typ, options.deterministic);
  Job job(tokens ? kSignTokens : kSign, options, context.keyring, check_inputs(options.inputs),
          &keys);
  for (Input& input : job.inputs)
    input.kind = options.lines ? InputKind::kLines : InputKind::kRecords;
  ShardWriter* shard = ShardWriter::wrap(job, context.shard,
                                         {{"--deterministic", options.deterministic},
                                          {"--lines", options.lines},
                                          {"--typ " + options.typ, !options.typ.empty()}});
  job.engine.start();
  const auto make = [&] {
    return tokens ? make_token_signer(*tokens) : std::make_unique<Signer>(options, job, keys, root);
  };
  shard != nullptr ? run_record_shard(*shard, make) : run_records(job, job.inputs, make);
  return job.finish();
}

}  // namespace

void add_sign(Command root) {
  auto [command, options] =
      root.add("sign", "Sign every record of a manifest",
               "gpusign sign -k release manifest.jsonl -o signed.jsonl", run_sign);
  command.repeatable("-k,--key", "KEY", "A name, fingerprint or file; repeatable", options.keys);
  command.flag("--lines", "Sign each line of the input as it is", options.lines);
  command.record_output(options, &options.tokens);
  command.text("--typ", "TYPE", "With --format jws: the header's typ, such as JWT", options.typ);
  command.flag("--deterministic", "Use no randomness (ML-DSA, Dilithium and SLH-DSA only)",
               options.deterministic);
  command.operands("INPUT", "Manifests or archives (default: stdin)", options.inputs);
  command.text("-C,--root", "ROOT", "Where records' \"file\" paths start (default: .)",
               options.root);
  command.shard({kSignTokens, kSign});
  command.engine_job(options);
}

}  // namespace gpusign
