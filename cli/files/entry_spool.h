// Holds a list's entries while its seal, which comes last, is still unchecked.
#pragma once

#include <memory>

#include "cli/system/spill.h"
#include "formats/file_set/file_set.h"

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

// Reading the list twice would not do: it may be a pipe, or change in between. Failures throw.
class EntrySpool {
 public:
  void push(const ListedFile& file);
  // After the last push. False at the end.
  bool pop(ListedFile& file);
  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  uint64_t size_ = 0;
  std::unique_ptr<Spill> spill_ = std::make_unique<Spill>(size_t{32} << 20);
};

}  // namespace gpusign
