// Applies a record's context, pre-hash or external μ to its item. What those fields mean depends on
// the key: where the algorithm has no such feature, `hash`, `digest_hex` and `mu_hex` beside a
// message are the user's own, as any other field is.
#pragma once

#include "cli/records/messages.h"

namespace gpusign {

// Whether the algorithm has the features that the record cannot do without.
bool can_frame(const Fields& fields, const Algorithm& algorithm);

// Belongs to one worker.
class ItemFramer {
 public:
  explicit ItemFramer(MessageLoader& messages) : messages_(messages) {}

  // `item` has the record's message, if there is one. Makes it what `algorithm` is to sign or
  // verify, or fails the entry.
  bool frame(const Fields& fields, const Algorithm& algorithm, Entry& entry, Batch& batch,
             Item& item);

 private:
  bool frame_mu(const Fields& fields, Entry& entry, Batch& batch, Item& item);
  bool frame_prehash(const Fields& fields, Entry& entry, Batch& batch, Item& item);

  MessageLoader& messages_;
  Decoder decoder_;
  Prehasher hasher_;
};

}  // namespace gpusign
