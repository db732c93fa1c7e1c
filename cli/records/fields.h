// The members of a record that mean something to `sign` and `verify`.
#pragma once

#include <initializer_list>

#include "cli/records/handler.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// Pointers into a record's members, each null if the field is absent.
struct Fields {
  // Fails the record unless it has a message or a stand-in for one, and at most one of each thing.
  // Signing replaces old signatures, so there they may be as many as they like.
  bool read(PendingRecord& record, Operation operation);

  const Member* message = nullptr;
  const Member* key = nullptr;
  const Member* alg = nullptr;
  const Member* public_key = nullptr;
  const Member* secret_key = nullptr;
  const Member* context = nullptr;
  const Member* signature = nullptr;
  // To the formats these are ordinary other members: see ItemMaker.
  const Member* hash = nullptr;
  const Member* digest = nullptr;
  const Member* mu = nullptr;
};

// Whether this, unquoted and unescaped, is the name of Fields' `hash`, `digest` or `mu`.
bool is_framing_name(std::string_view name);

// Fails the record because the member is not the string that its field requires.
bool fail_to_decode(const Member& member, PendingRecord& record);

// Holds one decoded value at a time: where it lies if it needs no decoding, and else in memory that
// is reused and wiped at the end.
class Decoder {
 public:
  // Fails the record if the member is not the string that its field requires.
  bool decode(const Member& member, PendingRecord& record);
  [[nodiscard]] Bytes bytes() const { return as_bytes(text_); }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  SecretBytes buffer_;
  std::string_view text_;
};

// Decodes a member straight into the batch's input, or fails the record.
bool decode_into(Batch& batch, const Member& member, PendingRecord& record, Slice& slice);

// As find_algorithm(), but it first tries this thread's last answer, then an exact spelling.
const Algorithm* look_up_algorithm(std::string_view name);

// Sets `algorithm` to the one that the record names, or to null. Fails the record if that is
// unknown, or does not take the record's context.
bool read_algorithm(const Fields& fields, Decoder& decoder, PendingRecord& record,
                    const Algorithm*& algorithm);

// Fails the record, and returns false, if it has a context and the algorithm takes none.
bool check_context(const Fields& fields, const Algorithm& algorithm, PendingRecord& record);

// Fails the record, and returns false, if its `alg` belongs to another scheme than its key.
bool check_scheme(const Algorithm* named, const Algorithm& of_key, PendingRecord& record);

// The name of one of Fields' members, in quotes.
std::string quote_field(const Member& member);

// Fails the record for two of Fields' members that exclude each other.
bool fail_both(const Member& first, const Member& second, PendingRecord& record);

const Member* find_member(std::span<const Member> members, Field field);

// Whether the members hold the `error` and `reason` that gpusign gives to a failed record.
bool carries_our_error(std::span<const Member> members);

// A secret key field, or a field whose name is a likely misspelling of one.
bool holds_secret_key(const Member& member);

// Whether a `key`, `alg` or inline public key has the look of a secret key. No record is signed
// with one, but the failed record must not repeat it.
bool may_be_misplaced_key(const Member& member, std::span<const Member> members);

// A hint about a field that is one of `spellings` but for case, spaces, '-' and '_', or is null.
std::string near_miss(std::span<const Member> members,
                      std::initializer_list<std::string_view> spellings);

// The members of a damaged record that can be written again: those whose name occurs once, and the
// first `id`. Keeping one copy of any other would settle what the record left open.
std::vector<Member> unambiguous_members(std::span<const Member> members);

// A name from a record, for a message. A long one is left out: it may be a misplaced secret.
std::string quote_name(std::string_view name);

}  // namespace gpusign
