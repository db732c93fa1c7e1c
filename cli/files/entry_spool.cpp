#include "cli/files/entry_spool.h"

#include "formats/text/simd.h"

namespace gpusign {
namespace {

// The path follows it.
struct Header {
  size_t path_size;
  Content content;
  uint64_t signer;
};

}  // namespace

void EntrySpool::push(const ListedFile& file) {
  const Header header{file.path.size(), file.content, file.signer};
  spill_->write({reinterpret_cast<const char*>(&header), sizeof header});
  spill_->write(file.path);
  ++size_;
}

bool EntrySpool::pop(ListedFile& file) {
  if (spill_->bytes_left() == 0) return false;
  const auto header = load_unaligned<Header>(spill_->read(sizeof(Header)).data());
  file.path = spill_->read(header.path_size);
  file.content = header.content;
  file.signer = header.signer;
  --size_;
  return true;
}

}  // namespace gpusign
