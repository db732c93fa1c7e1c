#include "cli/records/token_verifier.h"

#include <ctime>

#include "cli/records/fields.h"
#include "formats/jose/token.h"

namespace gpusign {
namespace {

// Runs a step that reads a token, and fails the record if that is malformed.
void reading(Failure& record, const auto& step) {
  try {
    step();
  } catch (const jose::Unsupported& error) {
    record.fail(Reason::kUnsupported, error.what());
  } catch (const jose::Error& error) {
    record.fail(Reason::kMalformed, error.what());
  }
}

class TokenVerifier : public Handler {
 public:
  TokenVerifier(std::unique_ptr<Handler> verifier, KeySet& keys, ClaimRules claims)
      : verifier_(std::move(verifier)), keys_(keys), memo_(keys), claims_(claims) {}

  void begin(BatchBuilder& batch) override {
    verifier_->begin(batch);
    choices_.clear();
  }

  FastPath* fast_path() override { return claims_.enforced ? nullptr : verifier_->fast_path(); }

  size_t prepare(PendingRecord& record, BatchBuilder& batch) override {
    if (!record.token.empty()) {
      reading(record, [&] { add_items(jose::Token(record.token), record, batch); });
    } else if (claims_.enforced) {
      record.fail(Reason::kUnsupported, "this is not a token, so it has no --claims to check");
    } else {
      return verifier_->prepare(record, batch);
    }
    return 0;
  }

  void conclude(PendingRecord& record, const BatchBuilder& batch) override {
    verifier_->conclude(record, batch);
    if (record.token.empty() || (record.ok() && !claims_.enforced)) return;
    reading(record, [&] {
      const jose::Token token(record.token);
      if (!record.ok()) {
        jose::decode(token.signature, decoded_);  // If that is the fault, it is named as a token's.
      } else {
        check_times(jose::parse_times(jose::decode(token.payload, decoded_)),
                    static_cast<double>(claims_.time.value_or(std::time(nullptr))), record);
      }
    });
  }

  void render(const PendingRecord& record, const BatchBuilder& batch, Page& page) override {
    verifier_->render(record, batch, page);
  }

 private:
  // What a header came to in this batch: a failure, or indices into Batch::keys.
  struct Choice {
    Failure failure;
    std::vector<uint32_t> keys;
  };

  void add_items(const jose::Token& token, PendingRecord& record, BatchBuilder& batch) {
    const auto [place, is_new] = choices_.try_emplace(token.header);
    Choice& choice = place->second;
    if (is_new) {
      reading(choice.failure, [&] { choose(jose::parse_header(token.header), choice, batch); });
    }
    if (!choice.failure.ok()) {
      record.fail(choice.failure);
      return;
    }
    jose::decode(token.payload, decoded_);
    Item item;
    if (token.signing_input.size() <= kLongestSentMessage) {
      item.message = batch.place_in_text(as_bytes(token.signing_input));
      item.signature = batch.place_in_text(as_bytes(token.signature));
      item.message_coding = Coding::kBytes;
      item.signature_coding = Coding::kBase64;
    } else {
      item.message = batch.add(as_bytes(token.signing_input));
      item.signature = batch.add(as_bytes(jose::decode(token.signature, decoded_)));
    }
    for (const uint32_t key : choice.keys) {
      item.key = key;
      batch.items.push_back(item);
    }
  }

  // A `kid` is only a hint, so one that names no -k key leaves all of them to try.
  void choose(const jose::Header& header, Choice& choice, BatchBuilder& batch) {
    const Algorithm* named = look_up_algorithm(header.alg);
    const auto try_key = [&](const KnownKey& known) {
      if (known.key.algorithm == named) choice.keys.push_back(batch.add_key(known, *named));
    };
    const KeyLookup& lookup = memo_.find(keys_.name_for_kid(header.kid));
    if (lookup.result == KeyLookup::kFound) {
      try_key(*lookup.known);
    } else if (!keys_.given().empty()) {
      for (const KnownKey* known : keys_.given()) try_key(*known);
    } else if (lookup.result == KeyLookup::kUnusable) {
      choice.failure.fail(Reason::kBadKey, lookup.problem);
    } else {
      choice.failure.fail(
          Reason::kUnknownKey,
          R"(the token has no "kid" of a key in the keyring; give its key with -k)");
    }
    if (choice.keys.empty() && choice.failure.ok()) choice.failure.fail(Reason::kUntrustedKey);
  }

  static void check_times(const jose::Times& times, double now, PendingRecord& record) {
    if (times.not_before && now < *times.not_before) record.fail(Reason::kNotYetValid);
    if (times.expires && now >= *times.expires) record.fail(Reason::kExpired);
  }

  const std::unique_ptr<Handler> verifier_;
  KeySet& keys_;
  KeyMemo memo_;
  const ClaimRules claims_;
  std::unordered_map<std::string_view, Choice> choices_;  // by header
  std::string decoded_;
};

}  // namespace

std::unique_ptr<Handler> make_token_verifier(std::unique_ptr<Handler> verifier, KeySet& keys,
                                             ClaimRules claims) {
  return std::make_unique<TokenVerifier>(std::move(verifier), keys, claims);
}

}  // namespace gpusign
