// What a command does with each record. The record worker does everything else.
#pragma once

#include "cli/job/batch_builder.h"
#include "cli/job/outcome.h"
#include "cli/job/page.h"

namespace gpusign {

class FastPath;

// A record on its way through one batch. By the time of render(), the detail of an error starts
// with the file and line.
struct PendingRecord : Failure {
  std::span<const Member> members;
  std::string_view token;       // In place of members.
  bool damaged = false;         // The reader found a fault, so members may be missing or repeated.
  bool is_fast = false;         // It took the fast path, so its only member is its `id`.
  uint64_t number = 0;          // From 1, across all inputs. Known in render().
  std::span<const Item> items;  // What prepare() added to the batch. Known after it.
};

// A command's steps. A batch's records are all prepared, then concluded and rendered one by one in
// the same order. Each worker has its own handler, so it needs no lock.
class Handler {
 public:
  virtual ~Handler() = default;

  // The batch is empty again.
  virtual void begin(BatchBuilder& /*batch*/) {}

  // Whether a line of nothing but gpusign's own bookkeeping is a record like any other.
  [[nodiscard]] virtual bool takes_bare_notes() const { return false; }

  // Whether the output has messages in place of verdicts. Then every record is rendered, and the
  // detail of an invalid one starts with its place too.
  [[nodiscard]] virtual bool is_filter() const { return false; }

  // A verifier's fast path. A record that it takes is not prepared, and a valid one's verdict is
  // written without the handler.
  virtual FastPath* fast_path() { return nullptr; }

  // Adds an undamaged record's items to the batch, or fails the record and adds none. Returns how
  // many bytes the record is expected to grow by.
  virtual size_t prepare(PendingRecord& /*record*/, BatchBuilder& /*batch*/) { return 0; }

  // Reads the engine's answer, for a record that has items.
  virtual void conclude(PendingRecord& /*record*/, const BatchBuilder& /*batch*/) {}

  // Counts the record on the page, and writes whatever line it gets.
  virtual void render(const PendingRecord& record, const BatchBuilder& batch, Page& page) = 0;
};

// Makes a worker's handler. One thread at a time calls it.
using HandlerFactory = std::function<std::unique_ptr<Handler>()>;

}  // namespace gpusign
