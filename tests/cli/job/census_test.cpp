#include "cli/job/census.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace gpusign {
namespace {

TEST(Census, IsBoundedAndTheSameInAnyOrderOrDivision) {
  std::mt19937 random(1);
  std::vector<std::string> rows(5 * Census::kMaxRows);
  for (std::string& row : rows) row = "CN=" + std::to_string(random() % (3 * Census::kMaxRows));
  Census whole;
  for (const std::string& row : rows) whole.add("issuers", row, 1);

  std::ranges::shuffle(rows, random);
  std::array<Census, 3> parts;
  for (const std::string& row : rows) parts[random() % parts.size()].add("issuers", row, 1);
  Census joined;
  for (const Census& part : parts) joined.add(part);
  EXPECT_EQ(joined.tables, whole.tables);

  EXPECT_EQ(whole.tables["issuers"].size(), Census::kMaxRows + 1);
  uint64_t total = 0;
  for (const auto& [row, count] : whole.tables["issuers"]) total += count;
  EXPECT_EQ(total, rows.size());
}

}  // namespace
}  // namespace gpusign
