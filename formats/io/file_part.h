// A stretch of a regular file that can be read apart from the rest.
#pragma once

#include <cstdint>

namespace gpusign {

// `value` * `numerator` / `denominator`, rounded down, for a fraction of at most 1.
inline uint64_t portion(uint64_t value, uint64_t numerator, uint64_t denominator) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(value) * numerator / denominator);
}

// The bytes from `begin` up to `end`, which is greater. A reader moves both to borders between
// records, so parts that tile a file give each of its records once. The default is any whole file.
struct FilePart {
  [[nodiscard]] bool is_first() const { return begin == 0; }
  [[nodiscard]] bool is_last() const { return end == size; }
  [[nodiscard]] bool is_whole() const { return is_first() && is_last(); }

  uint64_t begin = 0;
  uint64_t end = 1;
  uint64_t size = 1;
};

}  // namespace gpusign
