// Streams records through a handler and an engine, in parallel, and writes them in input order.
//
// Each worker loops: cut a chunk, parse it into a batch, let the engine process that, render a
// block, write it in turn. A worker has one chunk, batch and block, so memory follows the number of
// workers and not the input.
#pragma once

#include "cli/job/inputs.h"
#include "cli/records/handler.h"
#include "cli/system/mapped_writer.h"
#include "gpu/api/engine.h"

namespace gpusign {

// A batch ends with the record that reaches either limit. Chunks are cut to fill half a batch,
// because the batches of one chunk cannot overlap.
inline constexpr size_t kMaxBatchRecords = 16384;
inline constexpr size_t kMaxBatchBytes = size_t{8} << 20;

// Where results go. It is called by one thread at a time, in input order.
class Destination {
 public:
  virtual ~Destination() = default;
  // The detail of each of the first kMaxErrorsShown errors.
  virtual void show_error(const std::string& detail) = 0;
  // What it returns is done while other blocks have their turn.
  [[nodiscard]] virtual UnfinishedWrite write(const Block& block, const Tally& of_block) = 0;
  // How much of the input is done with the next write, if that is known.
  virtual void reach(std::optional<double> /*fraction*/) {}
};

struct PipelineOptions {
  HandlerFactory make_handler;
  Engine* engine = nullptr;  // Not needed if handlers add no items.
  OutputFormat format;
  unsigned workers = 1;  // At most. The caller is the first; others start as chunks turn up.
};

// The first exception stops every worker and is thrown again here.
Tally run_pipeline(std::span<Input> inputs, const PipelineOptions& options,
                   Destination& destination);

}  // namespace gpusign
