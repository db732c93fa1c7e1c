#include "cli/records/token_signer.h"

#include <algorithm>

#include "cli/records/fields.h"
#include "formats/jose/token.h"
#include "formats/keys/jwk.h"
#include "formats/text/base64url.h"

namespace gpusign {
namespace {

const KnownKey& only_key(const KeySet& keys) {
  if (keys.given().size() != 1 || jose_name(keys.given().front()->key.oid()).empty()) {
    throw UsageError("--format jws needs exactly one -k, with a pure ML-DSA key");
  }
  return *keys.given().front();
}

// A key from a JWK keeps the name under which its owner published it.
std::string kid_of(const Key& key) {
  return key.kid.empty() ? thumbprint_of(key.oid(), key.public_key) : key.kid;
}

bool is_message_or_id(const Member& member) {
  using enum Field;
  return member.field == kMsg || member.field == kMsgHex || member.field == kMsgB64 ||
         member.field == kId || member.is_null();
}

class TokenSigner : public Handler {
 public:
  explicit TokenSigner(const TokenSignerSetup& setup) : setup_(setup) {}

  void begin(BatchBuilder& batch) override {
    batch.operation = Operation::kSign;
    batch.deterministic = setup_.deterministic;
  }

  size_t prepare(PendingRecord& record, BatchBuilder& batch) override {
    if (!std::ranges::all_of(record.members, is_message_or_id)) {
      record.fail(Reason::kUnsupported,
                  "a token has no place for fields beside the message; --lines signs a whole line");
      return 0;
    }
    Fields fields;
    if (!fields.read(record, Operation::kSign) || !decoder_.decode(*fields.message, record)) {
      return 0;
    }
    signing_input_.assign(setup_.header)
        .append(".")
        .append(encode_base64url(decoder_.bytes(), part_));
    const size_t growth = 1 + base64_size(setup_.key.key.algorithm->signature_bytes);
    if (signing_input_.size() + growth > kMaxRecordBytes) {
      record.fail(Reason::kTooLarge, "the token would pass the limit of " +
                                         std::to_string(kMaxRecordBytes >> 20) + " MiB");
      return 0;
    }
    batch.add_item(setup_.key, signing_input_);
    return growth;
  }

  void conclude(PendingRecord& record, const BatchBuilder& batch) override {
    const Item& item = record.items.front();
    if (item.status != Status::kOk) record.fail(Reason::kBadKey, describe_bad_key(batch, item));
  }

  void render(const PendingRecord& record, const BatchBuilder& batch, Page& page) override {
    page.count(record);
    if (!record.ok()) return;
    const Item& item = record.items.front();
    token_.assign(as_text(batch.input_at(item.message))).append(".");
    page.writer.add_text(token_.append(encode_base64url(batch.output_at(item.signature), part_)));
  }

 private:
  const TokenSignerSetup& setup_;
  Decoder decoder_;
  SecretBytes part_;
  std::string signing_input_;
  std::string token_;
};

}  // namespace

TokenSignerSetup::TokenSignerSetup(const KeySet& keys, const std::string& typ,
                                   bool is_deterministic)
    : key(only_key(keys)),
      header(jose::format_header({std::string(jose_name(key.key.oid())), kid_of(key.key), typ})),
      deterministic(is_deterministic) {}

std::unique_ptr<Handler> make_token_signer(const TokenSignerSetup& setup) {
  return std::make_unique<TokenSigner>(setup);
}

}  // namespace gpusign
