#include "cli/records/fields.h"

#include <algorithm>
#include <unordered_map>

#include "cli/terminal/diagnostics.h"
#include "cli/terminal/misplaced_keys.h"

namespace gpusign {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxQuotedBytes = 64;

constexpr std::string_view kHash = "hash";
constexpr std::string_view kDigest = "digest_hex";
constexpr std::string_view kMu = "mu_hex";

// `out` has room for member.name.size() bytes.
size_t decode_name(const Member& member, char* out) {
  const Member as_text{Field::kMsg, false, {}, member.name};
  return decode_value(as_text, reinterpret_cast<uint8_t*>(out)).value_or(0);
}

// The name of a member that the formats do not know, if it is one of Fields'; else empty.
std::string_view framing_name(const Member& member) {
  std::array<char, 2 + 6 * kDigest.size()> letters;  // Each may be a \uXXXX.
  if (member.name.size() > letters.size()) return {};
  std::string_view name = member.name.substr(1, member.name.size() - 2);
  if (name.find('\\') != std::string_view::npos) {
    name = {letters.data(), decode_name(member, letters.data())};
  }
  for (const std::string_view known : {kHash, kDigest, kMu}) {
    if (name == known) return known;
  }
  return {};
}

std::string_view field_name(const Member& member) {
  return member.field == Field::kOther ? framing_name(member) : name_of(member.field);
}

std::optional<size_t> decode_field(Member member, uint8_t* out) {
  if (member.field == Field::kOther && framing_name(member) != kHash) member.field = Field::kMsgHex;
  return decode_value(member, out);
}

// Empty if it cannot be decoded.
SecretBytes bytes_of(const Member& member) {
  SecretBytes bytes(member.value.size() + 1);
  bytes.resize(decode_value(member, bytes.data()).value_or(0));
  return bytes;
}

// An unknown field's name, folded. Empty if it is very long.
FoldedName loose_name(const Member& member) {
  std::array<char, 128> letters;
  if (member.field != Field::kOther || member.name.size() > letters.size()) return FoldedName("");
  return FoldedName({letters.data(), decode_name(member, letters.data())}, " -_");
}

bool is_file_set_line(std::span<const Member> members) {
  const auto has = [&](std::string_view name) {
    return std::ranges::find(members, name, &Member::name) != members.end();
  };
  return has(R"("v")") && (has(R"("path")") || has(R"("seal")"));
}

const Member** place_for_other(Fields& fields, const Member& member) {
  const std::string_view name = framing_name(member);
  if (name.empty()) return nullptr;
  if (name == kHash) return &fields.hash;
  return name == kDigest ? &fields.digest : &fields.mu;
}

const Member** place_for(Fields& fields, const Member& member) {
  switch (member.field) {
    case Field::kOther: return place_for_other(fields, member);
    case Field::kMsg:
    case Field::kMsgHex:
    case Field::kMsgB64:
    case Field::kFile: return &fields.message;
    case Field::kKey: return &fields.key;
    case Field::kAlg: return &fields.alg;
    case Field::kPkHex:
    case Field::kPkB64: return &fields.public_key;
    case Field::kSkHex:
    case Field::kSkB64: return &fields.secret_key;
    case Field::kCtx:
    case Field::kCtxHex: return &fields.context;
    case Field::kSigB64:
    case Field::kSigHex: return &fields.signature;
    default: return nullptr;
  }
}

// The seed of a JWK that was given as a record, or an object or array with such a JWK in it.
bool is_private_jwk(std::string_view name, std::string_view value) {
  constexpr size_t kQuotedSeedSize = 45;
  if (name == "priv" && value.size() == kQuotedSeedSize) return true;
  return (value.starts_with('{') || value.starts_with('[')) &&
         value.find(R"("AKP")") != std::string_view::npos &&
         value.find(R"("priv")") != std::string_view::npos;
}

}  // namespace

bool is_framing_name(std::string_view name) {
  return name == kHash || name == kDigest || name == kMu;
}

bool Fields::read(PendingRecord& record, Operation operation) {
  for (const Member& member : record.members) {
    const Member** place = place_for(*this, member);
    if (place == nullptr || member.is_null()) continue;
    if (place == &signature && operation == Operation::kSign) continue;
    if (*place != nullptr) return fail_both(**place, member, record);
    *place = &member;
  }
  const bool has_message = message != nullptr || digest != nullptr || mu != nullptr;
  if (!has_message && is_file_set_line(record.members)) {
    return record.fail(Reason::kMalformed,
                       "this is a line of a file set; verify-files checks those");
  }
  if (operation == Operation::kVerify && signature == nullptr) {
    return record.fail(
        Reason::kMalformed,
        carries_our_error(record.members)
            ? "the record has no signature: it carries the error of an earlier step"
            : R"(the record has no signature ("sig_b64" or "sig_hex"))" +
                  near_miss(record.members, {"sig", "sigb64", "sighex", "sigbase64", "signature",
                                             "signatureb64", "signaturehex"}));
  }
  if (!has_message) {
    return record.fail(
        Reason::kMalformed,
        R"(the record has no message ("msg", "msg_hex", "msg_b64" or "file"))" +
            near_miss(record.members, {"msg", "msghex", "msgb64", "msgbase64", "file", "message",
                                       "messagehex", "messageb64", "data", "payload", "text",
                                       "path", "filename", "digest", "digesthex", "mu", "muhex"}));
  }
  return true;
}

bool fail_to_decode(const Member& member, PendingRecord& record) {
  const std::string_view name = field_name(member);
  std::string_view wanted = "a string of valid Unicode";
  if (name.ends_with("_hex")) wanted = "a string of an even number of hex digits";
  if (name.ends_with("_b64")) wanted = "a string of base64";
  return record.fail(Reason::kMalformed, quote_field(member) + " must be " + std::string(wanted));
}

bool Decoder::decode(const Member& member, PendingRecord& record) {
  if (const auto plain = member.field != Field::kOther ? plain_text(member) : std::nullopt) {
    text_ = *plain;
    return true;
  }
  if (buffer_.size() <= member.value.size()) buffer_.resize(member.value.size() + 1);
  const std::optional<size_t> size = decode_field(member, buffer_.data());
  text_ = as_text({buffer_.data(), size.value_or(0)});
  return size || fail_to_decode(member, record);
}

bool decode_into(Batch& batch, const Member& member, PendingRecord& record, Slice& slice) {
  slice = Batch::append(batch.input, member.value.size());
  const std::optional<size_t> size = decode_field(member, batch.input_at(slice).data());
  slice.size = static_cast<uint32_t>(size.value_or(0));
  batch.input.resize(slice.offset + Batch::padded(slice.size));
  return size || fail_to_decode(member, record);
}

const Algorithm* look_up_algorithm(std::string_view name) {
  thread_local const Algorithm* last = nullptr;
  if (last != nullptr && last->name == name) return last;
  const auto all = algorithms();
  const auto exact = std::ranges::find(all, name, &Algorithm::name);
  return last = exact != all.end() ? &*exact : find_algorithm(name);
}

bool read_algorithm(const Fields& fields, Decoder& decoder, PendingRecord& record,
                    const Algorithm*& algorithm) {
  algorithm = nullptr;
  if (fields.alg != nullptr) {
    if (!decoder.decode(*fields.alg, record)) return false;
    algorithm = look_up_algorithm(decoder.text());
    if (algorithm == nullptr) {
      return record.fail(Reason::kUnsupported, "unknown algorithm " + quote_name(decoder.text()) +
                                                   "; `gpusign algorithms` lists them");
    }
  }
  return algorithm == nullptr || check_context(fields, *algorithm, record);
}

bool check_context(const Fields& fields, const Algorithm& algorithm, PendingRecord& record) {
  return fields.context == nullptr || algorithm.features.context ||
         record.fail(Reason::kUnsupported, std::string(algorithm.name) +
                                               " takes no context; remove " +
                                               quote_field(*fields.context));
}

bool check_scheme(const Algorithm* named, const Algorithm& of_key, PendingRecord& record) {
  return named == nullptr || named->scheme == of_key.scheme ||
         record.fail(Reason::kBadKey, "\"alg\" is " + std::string(named->name) +
                                          ", but the key is for " + std::string(of_key.name));
}

std::string quote_field(const Member& member) {
  return '"' + std::string(field_name(member)) + '"';
}

bool fail_both(const Member& first, const Member& second, PendingRecord& record) {
  return record.fail(Reason::kMalformed, "the record has both " + quote_field(first) + " and " +
                                             quote_field(second) + "; keep one");
}

const Member* find_member(std::span<const Member> members, Field field) {
  for (const Member& member : members) {
    if (member.field == field && (field == Field::kId || !member.is_null())) return &member;
  }
  return nullptr;
}

bool carries_our_error(std::span<const Member> members) {
  const Member* reason = find_member(members, Field::kReason);
  if (reason == nullptr || find_member(members, Field::kError) == nullptr) return false;
  std::string_view code = reason->value;
  if (!reason->decoded) {
    if (code.size() < 2 || code.front() != '"') return false;
    code = code.substr(1, code.size() - 2);
  }
  return std::any_of(kReasons.begin(), kReasons.end(), [&](const ReasonInfo& info) {
    return info.verdict == Verdict::kError && info.name == code;
  });
}

bool holds_secret_key(const Member& member) {
  if (member.is_null()) return false;
  if (member.field != Field::kOther) {
    return member.field == Field::kSkHex || member.field == Field::kSkB64;
  }
  const FoldedName folded = loose_name(member);
  const std::string_view name = folded.view();
  // "sk" is also a common name for a sort key, which is short.
  if (name == "sk") return member.value.size() > kMaxQuotedBytes;
  if (is_private_jwk(name, member.value)) return true;
  constexpr std::array kStems = {"sk"sv, "seckey"sv, "secretkey"sv, "privkey"sv, "privatekey"sv};
  constexpr std::array kEndings = {""sv, "hex"sv, "b64"sv, "base64"sv, "pem"sv};
  return std::ranges::any_of(kStems, [&](std::string_view stem) {
    return name.starts_with(stem) && std::ranges::count(kEndings, name.substr(stem.size())) != 0;
  });
}

bool may_be_misplaced_key(const Member& member, std::span<const Member> members) {
  if (member.field == Field::kKey || member.field == Field::kAlg) {
    return withhold_keys(member.value) != member.value;
  }
  if (member.field != Field::kPkHex && member.field != Field::kPkB64) return false;
  const size_t size = bytes_of(member).size();
  // Some public keys of SLH-DSA are as long as some of its secret ones.
  const Member* alg = find_member(members, Field::kAlg);
  const Algorithm* named = alg != nullptr ? find_algorithm(as_text(bytes_of(*alg))) : nullptr;
  return (named == nullptr || size != named->public_key_bytes) &&
         std::ranges::any_of(algorithms(),
                             [&](const Algorithm& any) { return any.fits_secret_key(size); });
}

std::string near_miss(std::span<const Member> members,
                      std::initializer_list<std::string_view> spellings) {
  for (const Member& member : members) {
    if (std::ranges::count(spellings, loose_name(member).view()) != 0 &&
        field_name(member).empty()) {
      return "; it has " + std::string(member.name) + ", but field names must match exactly";
    }
  }
  for (const Member& member : members) {
    std::string name(field_name(member));
    std::erase(name, '_');
    if (member.is_null() && std::ranges::count(spellings, name) != 0) {
      return "; its " + quote_field(member) + " is null";
    }
  }
  return {};
}

std::vector<Member> unambiguous_members(std::span<const Member> members) {
  const auto name = [](const Member& member) {
    if (member.field != Field::kOther) return std::string(name_of(member.field));
    std::string text(member.name.size(), '\0');
    text.resize(decode_name(member, text.data()));
    return text;
  };
  std::unordered_map<std::string, size_t> counts;
  for (const Member& member : members) ++counts[name(member)];

  const Member* id = find_member(members, Field::kId);
  std::vector<Member> kept;
  for (const Member& member : members) {
    if (&member == id || counts[name(member)] == 1) kept.push_back(member);
  }
  return kept;
}

std::string quote_name(std::string_view name) {
  if (name.size() > kMaxQuotedBytes) return '(' + std::to_string(name.size()) + " bytes long)";
  return '"' + printable(name) + '"';
}

}  // namespace gpusign
