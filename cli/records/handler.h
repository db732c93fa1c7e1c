// What a command does with each record. The pipeline does everything else.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "cli/job/outcome.h"
#include "formats/records/writer.h"
#include "gpu/api/batch.h"

namespace gpusign {

// A record on its way through one batch.
struct Entry {
  // Returns false, so that a failed step can end with `return entry.fail(...)`.
  bool fail(Reason why, std::string clause = {}) {
    reason = why;
    detail = std::move(clause);
    return false;
  }
  bool fail(Failure failure) { return fail(failure.reason, std::move(failure.detail)); }
  [[nodiscard]] bool ok() const { return reason == Reason::kNone; }

  std::span<const Member> members;
  bool damaged = false;  // The reader found a fault, so members may be missing or repeated.
  Reason reason = Reason::kNone;
  std::string detail;   // For an error. By the time of render() it starts with the file and line.
  uint64_t number = 0;  // From 1, across all inputs. Known in render().
  std::span<const Item> items;  // What prepare() added to the batch. Known after it.
};

// Each worker has its own, so a handler needs no lock. A batch's records are all prepared, then
// concluded and rendered one by one in the same order.
class Handler {
 public:
  virtual ~Handler() = default;

  // The batch is empty again.
  virtual void begin(Batch& /*batch*/) {}

  // Whether a line with only a shard's note, as an empty shard has, is a record like any other.
  [[nodiscard]] virtual bool takes_bare_notes() const { return false; }

  // Adds an undamaged record's items to the batch, or fails the entry and adds none. Returns how
  // many bytes the record is expected to grow by.
  virtual size_t prepare(Entry& /*entry*/, Batch& /*batch*/) { return 0; }

  // Whether the prepared batch uses up something that should go to the earliest records. If so,
  // spend() is called once all earlier batches are written, and before the engine sees this one.
  [[nodiscard]] virtual bool spends() const { return false; }
  virtual void spend(Batch& /*batch*/) {}

  // Reads the engine's answer, for an entry that has items.
  virtual void conclude(Entry& /*entry*/, const Batch& /*batch*/) {}

  virtual void render(const Entry& entry, const Batch& batch, BlockWriter& writer) = 0;
};

// Called by one thread at a time.
using HandlerFactory = std::function<std::unique_ptr<Handler>()>;

}  // namespace gpusign
