#include "cli/terminal/progress.h"

#include <gtest/gtest.h>

namespace gpusign {
namespace {

TEST(ProgressLine, HasCountRateAndTimeLeft) {
  EXPECT_EQ(progress_line({1250000, "record", 2, 0.4}, 80),
            "1,250,000 records, 625k/s, 40%, 0:03 left");
  EXPECT_EQ(progress_line({1, "file", 4, 0.001}, 80), "1 file, 0.3/s, 0%, 1:06:36 left");
  EXPECT_EQ(progress_line({999999, "file", 1, 1.0}, 80), "999,999 files, 1.0M/s, 100%, 0:00 left");
  EXPECT_EQ(progress_line({370, "record", 10, std::nullopt}, 80), "370 records, 37/s");
  EXPECT_EQ(progress_line({370, "record", 10, 1e-12}, 80), "370 records, 37/s, 0%");
}

TEST(ProgressLine, GivesWayToANarrowTerminal) {
  const Standing standing = {1250000, "record", 2, 0.4};
  EXPECT_EQ(progress_line(standing, 41), "1,250,000 records, 625k/s, 0:03 left");
  EXPECT_EQ(progress_line(standing, 30), "1,250,000 records, 0:03 left");
  for (size_t columns = 1; columns < 50; ++columns) {
    EXPECT_LT(progress_line(standing, columns).size(), columns);
  }
}

}  // namespace
}  // namespace gpusign
