// A file with no name under $TMPDIR, which goes with its last descriptor.
#pragma once

#include <cstdint>

#include "cli/system/descriptor.h"
#include "formats/io/buffer.h"

namespace gpusign {

// Failures throw.
class TemporaryFile {
 public:
  TemporaryFile();

  // On its file system. Unlimited if that does not say.
  [[nodiscard]] uint64_t free_bytes() const;

  void write(std::string_view bytes);
  // Appends them to `out`.
  void read(uint64_t offset, size_t size, Buffer& out) const;

  Descriptor release() { return std::move(file_); }

 private:
  std::string directory_;
  Descriptor file_;
};

}  // namespace gpusign
