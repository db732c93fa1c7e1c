#include "gpu/api/batch.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "gpu/text/encoding.h"

namespace gpusign {

Slice Batch::append(HostBuffer& buffer, size_t size) {
  const size_t offset = buffer.size();
  if (size > std::numeric_limits<uint32_t>::max() - 8 - offset) {
    throw std::length_error("a batch holds at most 4 GiB");
  }
  buffer.resize(offset + padded(size));
  return {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
}

Slice Batch::add(std::span<const uint8_t> bytes) {
  const Slice slice = append(input, bytes.size());
  std::copy(bytes.begin(), bytes.end(), input_at(slice).begin());
  return slice;
}

std::optional<std::vector<uint8_t>> Batch::decoded(Slice slice, Coding coding) const {
  const HostBuffer& buffer = coding == Coding::kNone ? input : *text;
  std::vector<uint8_t> bytes(slice.size);
  if (!decode(coding, as_text({buffer.data() + slice.offset, slice.size}), bytes.data())) {
    return std::nullopt;
  }
  bytes.resize(decoded_size(coding, slice.size));
  return bytes;
}

void Batch::clear() {
  text = nullptr;
  text_hashes = {};
  input.resize(0);
  output.resize(0);
  keys.clear();
  items.clear();
  items_to_follow = 0;
}

}  // namespace gpusign
