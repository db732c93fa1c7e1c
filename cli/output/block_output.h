// Puts blocks of records into an output, between their format's opening and closing.
#pragma once

#include <cstdint>
#include <utility>

#include "cli/output/output_file.h"
#include "formats/records/writer.h"

namespace gpusign {

// A writer of blocks, for one thread at a time. The output is untouched until the first call.
class BlockOutput {
 public:
  BlockOutput(OutputFile& file, OutputFormat format) : file_(file), envelope_(format) {}
  virtual ~BlockOutput() = default;

  // Writes a block. With `may_defer` it may return the rest to do, as OutputFile::begin_write().
  virtual UnfinishedWrite write(const Block& block, bool may_defer) {
    open();
    envelope_.count(block);
    if (may_defer) return file_.begin_write(block.bytes);
    file_.write(block.bytes);
    return {};
  }

  virtual void close() {
    open();
    file_.write(envelope_.closing());
  }

 protected:
  [[nodiscard]] uint64_t records() const { return envelope_.records(); }

 private:
  void open() {
    if (!std::exchange(is_open_, true)) file_.write(envelope_.opening());
  }

  OutputFile& file_;
  Envelope envelope_;
  bool is_open_ = false;
};

}  // namespace gpusign
