// The fast path of verification. It makes the item of an ordinary record with the message and the
// signature left where they lie in the input, for the engine to decode. It takes only a record that
// the verifier would turn into that same item, and declines any other without a word.
#pragma once

#include <unordered_map>

#include "cli/records/handler.h"
#include "formats/json/plain_record.h"

namespace gpusign {

// Belongs to one worker.
class FastPath {
 public:
  // `given` has the -k keys.
  FastPath(std::span<const KnownKey* const> given, KeyMemo& memo) : given_(given), memo_(memo) {}

  // Forgets the last batch's keys.
  void clear();

  // Adds the record's item, or declines it. The record lies in `batch.text`.
  bool add(const PlainRecord& record, BatchBuilder& batch);

 private:
  // A record's `key` and `alg`. Each is empty if it is absent.
  struct Names {
    friend bool operator==(const Names&, const Names&) = default;

    std::string_view key;
    std::string_view alg;
  };

  // What they came to, in this batch.
  struct Signer {
    Names names;
    uint32_t key;  // An index into Batch::keys.
    bool takes_context;
  };

  const Signer* find_signer(Names names, BatchBuilder& batch);
  std::optional<Signer> make_signer(Names names, BatchBuilder& batch);

  std::span<const KnownKey* const> given_;
  KeyMemo& memo_;
  std::unordered_map<std::string_view, Signer> signers_;  // by key
  const Signer* last_ = nullptr;
};

// For a record that is not valid: fails it, and returns false, if the engine could not decode it.
bool check_codings(PendingRecord& record, const Batch& batch);

}  // namespace gpusign
