// Holds the output from the first verdict that cannot yet be given, until the input has ended.
#pragma once

#include "cli/certs/judge.h"
#include "cli/system/spill.h"

namespace gpusign::certs {

// A block is finished lines, with unsettled entries in their places.
class SpoolBlock {
 public:
  void clear() { bytes_.clear(); }
  // An entry, if there is one, follows the lines.
  void add(std::string_view lines, const Entry* entry = nullptr);
  // lines[i] goes before entries[i], and a last one after them all. Both point into the block.
  void unpack(std::vector<std::string_view>& lines, std::vector<Entry>& entries) const;

 private:
  friend class Spool;
  Buffer bytes_;
};

// All blocks are written before any is read. Failures throw.
class Spool {
 public:
  [[nodiscard]] bool is_used() const { return bytes_left() != 0; }
  void write(const SpoolBlock& block);
  // False at the end.
  bool read(SpoolBlock& block);
  [[nodiscard]] uint64_t bytes_left() const { return spill_.bytes_left(); }

 private:
  Spill spill_{size_t{16} << 20};
};

}  // namespace gpusign::certs
