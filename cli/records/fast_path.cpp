#include "cli/records/fast_path.h"

#include "cli/records/fields.h"
#include "formats/json/fields.h"

namespace gpusign {
namespace {

using enum Field;

constexpr FieldSet kMessages = set_of(kMsg, kMsgHex, kMsgB64);
constexpr FieldSet kSignatures = set_of(kSigB64, kSigHex);
constexpr FieldSet kContexts = set_of(kCtx, kCtxHex);
constexpr FieldSet kOrdinary = kMessages | kSignatures | kContexts | set_of(kId, kKey, kAlg);

bool has_one(FieldSet fields) { return fields != 0 && (fields & (fields - 1)) == 0; }
// `fields` is not empty. The extra bit shows the compiler that the result is in range.
Field first_of(FieldSet fields) {
  return static_cast<Field>(std::countr_zero(fields | FieldSet{1} << (kFields - 1)));
}

bool is_ordinary(const PlainRecord& record) {
  const FieldSet fields = record.fields();
  return (fields & ~kOrdinary) == 0 && has_one(fields & kMessages) &&
         has_one(fields & kSignatures) && (fields & kContexts) != kContexts &&
         std::ranges::none_of(record.other_names(), is_framing_name);
}

// False if the field is there, but is empty or no verbatim string.
bool read_name(const PlainRecord& record, Field field, std::string_view& name) {
  if (!record.has(field)) return true;
  name = record.verbatim(field).value_or("");
  return !name.empty();
}

struct Part {
  Slice slice;
  Coding coding = Coding::kNone;
};

// Decodes a field on the host. False if it is malformed.
bool decode_part(const PlainRecord& record, Field field, Batch& batch, Slice& slice) {
  PendingRecord unused;
  return decode_into(batch, record.member(field), unused, slice);
}

// Leaves a field in the text, unless it has escapes.
[[gnu::always_inline]] inline bool place_part(const PlainRecord& record, Field field, Batch& batch,
                                              Part& part) {
  std::optional<std::string_view> text = record.verbatim(field);
  if (!text) return decode_part(record, field, batch, part.slice);
  const Spelling spelling = record.member(field).decoded ? Spelling::kText : spelling_of(field);
  part.coding = spelling == Spelling::kHex ? Coding::kHex : Coding::kBytes;
  if (spelling == Spelling::kBase64) {
    text = without_padding(*text);
    part.coding = Coding::kBase64;
  }
  part.slice = batch.place_in_text(as_bytes(*text));
  return true;
}

bool check_coding(Part part, Field hex, Field base64, PendingRecord& record, const Batch& batch) {
  if (part.coding != Coding::kHex && part.coding != Coding::kBase64) return true;
  return batch.decoded(part.slice, part.coding) ||
         fail_to_decode({part.coding == Coding::kHex ? hex : base64, false, {}, {}}, record);
}

}  // namespace

void FastPath::clear() {
  signers_.clear();
  last_ = nullptr;
}

bool FastPath::add(const PlainRecord& record, BatchBuilder& batch) {
  Names names;
  if (!is_ordinary(record) || !read_name(record, kKey, names.key) ||
      !read_name(record, kAlg, names.alg)) {
    return false;
  }
  const FieldSet fields = record.fields();
  const bool has_context = (fields & kContexts) != 0;
  Part message;
  Part signature;
  Slice context;
  if (!place_part(record, first_of(fields & kMessages), batch, message) ||
      !place_part(record, first_of(fields & kSignatures), batch, signature) ||
      (has_context && !decode_part(record, first_of(fields & kContexts), batch, context)) ||
      context.size > kMaxContextBytes ||
      decoded_size(message.coding, message.slice.size) > kLongestSentMessage) {
    return false;
  }
  const Signer* signer = find_signer(names, batch);
  if (signer == nullptr || (has_context && !signer->takes_context)) return false;
  Item& item = batch.items.emplace_back();
  item.key = signer->key;
  item.message = message.slice;
  item.signature = signature.slice;
  item.context = context;
  item.message_coding = message.coding;
  item.signature_coding = signature.coding;
  return true;
}

const FastPath::Signer* FastPath::find_signer(Names names, BatchBuilder& batch) {
  if (last_ != nullptr && last_->names == names) return last_;
  const auto found = signers_.find(names.key);
  if (found != signers_.end() && found->second.names == names) return last_ = &found->second;
  const std::optional<Signer> made = make_signer(names, batch);
  return made ? last_ = &signers_.insert_or_assign(names.key, *made).first->second : nullptr;
}

std::optional<FastPath::Signer> FastPath::make_signer(Names names, BatchBuilder& batch) {
  const KnownKey* known = given_.size() == 1 ? given_.front() : nullptr;
  if (!names.key.empty()) {
    const KeyLookup& lookup = memo_.find(names.key);
    known = lookup.result == KeyLookup::kFound ? lookup.known.get() : nullptr;
  }
  if (known == nullptr) return std::nullopt;
  const Algorithm& algorithm = *known->key.algorithm;
  const Algorithm* named = names.alg.empty() ? &algorithm : look_up_algorithm(names.alg);
  if (named == nullptr || named->scheme != algorithm.scheme) return std::nullopt;
  return Signer{names, batch.add_key(*known, algorithm),
                algorithm.features.context && named->features.context};
}

bool check_codings(PendingRecord& record, const Batch& batch) {
  const Item& item = record.items.front();
  return check_coding({item.message, item.message_coding}, kMsgHex, kMsgB64, record, batch) &&
         check_coding({item.signature, item.signature_coding}, kSigHex, kSigB64, record, batch);
}

}  // namespace gpusign
