// Turns a record's message, context, pre-hash or external μ into an item. What the last three mean
// depends on the key: where the algorithm has no such feature, `hash`, `digest_hex` and `mu_hex`
// beside a message are the user's own, as any other field is.
#pragma once

#include "cli/job/messages.h"
#include "cli/job/outputs.h"
#include "cli/records/fields.h"
#include "cli/records/handler.h"

namespace gpusign {

// Whether the algorithm has the features that the record cannot do without.
bool can_frame(const Fields& fields, const Algorithm& algorithm);

// Belongs to one worker.
class ItemMaker {
 public:
  // A record whose `file` is one of `outputs` ends the job with a UsageError.
  ItemMaker(const Root& root, const Outputs& outputs) : root_(root), outputs_(outputs) {}

  // Forgets the last batch's files.
  void clear() { sources_.clear(); }

  // Sets the item's message or its source, if the record has one, or fails the record.
  bool load(const Fields& fields, PendingRecord& record, Batch& batch, Item& item);

  // Why an item of ours came back as Status::kUnreadable.
  static Failure why_unreadable(const Item& item) {
    return static_cast<const FileSource*>(item.source)->failure();
  }

  // `item` has the record's message, if there is one. Makes it what `algorithm` is to sign or
  // verify, or fails the record.
  bool frame(const Fields& fields, const Algorithm& algorithm, PendingRecord& record, Batch& batch,
             Item& item);

 private:
  bool frame_mu(const Fields& fields, PendingRecord& record, Batch& batch, Item& item);
  bool frame_prehash(const Fields& fields, PendingRecord& record, Batch& batch, Item& item);

  const Root& root_;
  const Outputs& outputs_;
  std::deque<FileSource> sources_;
  Decoder decoder_;
  Prehasher hasher_;
};

}  // namespace gpusign
