// Holds a list's entries while its seal, which comes last, is still unchecked.
#pragma once

#include <cstdio>
#include <memory>

#include "formats/file_set.h"

namespace gpusign {

struct ListedFile {
  // Values of `signer` that no key has as its cache id.
  static constexpr uint64_t kUnsigned = 0;
  static constexpr uint64_t kBadSignature = UINT64_MAX;
  static constexpr uint64_t kUntrusted = UINT64_MAX - 1;

  std::string path;
  Content content;
  uint64_t signer = kUnsigned;  // The key under which its own signature is valid.
};

// The first entries stay in memory, and the rest go to a nameless file in $TMPDIR. Reading the list
// twice would not do: it may be a pipe, or change in between. Failures throw.
class EntrySpool {
 public:
  void push(const ListedFile& file);
  // After the last push. False at the end.
  bool pop(ListedFile& file);

 private:
  void write(const void* bytes, size_t size);
  void read(void* bytes, size_t size);
  void open_overflow();

  std::string memory_;
  size_t memory_read_ = 0;
  std::string directory_;
  std::unique_ptr<FILE, int (*)(FILE*)> overflow_{nullptr, std::fclose};
  uint64_t pushed_ = 0;
  uint64_t popped_ = 0;
};

}  // namespace gpusign
