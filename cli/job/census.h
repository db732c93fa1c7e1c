// Tables of counts for a job's report, such as certificates by issuer.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpusign {

// A table keeps the rows whose names sort first, and adds up the rest. So its memory is bounded,
// and its content does not depend on the order of the counting or on how the job was divided.
struct Census {
  using Table = std::map<std::string, uint64_t>;
  static constexpr size_t kMaxRows = 10000;
  static constexpr std::string_view kRest = "(others)";

  void add(const std::string& table, const std::string& row, uint64_t count);
  void add(const Census& other);
  [[nodiscard]] uint64_t count(const std::string& table, const std::string& row) const;

  std::map<std::string, Table> tables;
};

}  // namespace gpusign
