// Puts blocks of records into an output, between their format's opening and closing.
#pragma once

#include <utility>

#include "cli/output/output_file.h"
#include "formats/records/writer.h"

namespace gpusign {

// One thread at a time. The output is untouched until the first call.
class FramedOutput {
 public:
  FramedOutput(OutputFile& output, OutputFormat format) : output_(output), framer_(format) {}

  // The others do this themselves, if it has not been done.
  void open() {
    if (!std::exchange(is_open_, true)) output_.write(framer_.opening());
  }

  void write(const Block& block) { output_.write(admit(block)); }
  // As OutputFile's.
  [[nodiscard]] UnfinishedWrite begin_write(const Block& block) {
    return output_.begin_write(admit(block));
  }

  void close() {
    open();
    output_.write(framer_.closing());
  }

  [[nodiscard]] uint64_t records() const { return framer_.records(); }

 private:
  std::string_view admit(const Block& block) {
    open();
    framer_.count(block);
    return block.bytes;
  }

  OutputFile& output_;
  Framer framer_;
  bool is_open_ = false;
};

}  // namespace gpusign
