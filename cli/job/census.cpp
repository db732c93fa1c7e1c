#include "cli/job/census.h"

namespace gpusign {

void Census::add(const std::string& table, const std::string& row, uint64_t count) {
  Table& rows = tables[table];
  rows[row] += count;
  if (rows.size() <= kMaxRows) return;
  // kRest sorts before any name but the empty one, so it is never the last.
  const std::string rest(kRest);
  if (rows.size() == kMaxRows + 1 && rows.contains(rest)) return;
  const uint64_t last = rows.extract(std::prev(rows.end())).mapped();
  rows[rest] += last;
}

void Census::add(const Census& other) {
  for (const auto& [table, rows] : other.tables) {
    for (const auto& [row, count] : rows) add(table, row, count);
  }
}

uint64_t Census::count(const std::string& table, const std::string& row) const {
  const auto rows = tables.find(table);
  return rows != tables.end() && rows->second.contains(row) ? rows->second.at(row) : 0;
}

}  // namespace gpusign
