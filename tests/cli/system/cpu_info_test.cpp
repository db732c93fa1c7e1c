#include "cli/system/cpu_info.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <fstream>
#include <map>

namespace gpusign {
namespace {

// `groups` is /proc/self/cgroup, and `files` are in /sys/fs/cgroup.
long quota_in(const std::string& groups, const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "cgroups-" + std::to_string(getpid());
  const auto write = [](const std::filesystem::path& path, const std::string& text) {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  if (!groups.empty()) write(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  const long cores = quota_cores(root);
  std::filesystem::remove_all(root);
  return cores;
}

TEST(CpuQuota, IsAbsentWithoutALimit) {
  EXPECT_EQ(quota_in("", {}), LONG_MAX);
  EXPECT_EQ(quota_in("0::/a", {{"a/cpu.max", "max 100000"}}), LONG_MAX);
  EXPECT_EQ(
      quota_in("3:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}),
      LONG_MAX);
}

TEST(CpuQuota, IsRoundedUp) {
  EXPECT_EQ(quota_in("0::/", {{"cpu.max", "250000 100000"}}), 3);
  EXPECT_EQ(quota_in("0::/", {{"cpu.max", "1000 100000"}}), 1);
}

TEST(CpuQuota, IsTheLeastOnTheWayToTheTop) {
  std::map<std::string, std::string> files = {{"cpu.max", "800000 100000"},
                                              {"a/cpu.max", "200000 50000"},
                                              {"a/b:c/cpu.max", "max 100000"},
                                              {"a/b:c/d/cpu.max", "600000 100000"},
                                              {"other/cpu.max", "100000 100000"}};
  EXPECT_EQ(quota_in("0::/a/b:c/d", files), 4);
  files["a/b:c/d/cpu.max"] = "200000 100000";
  EXPECT_EQ(quota_in("0::/a/b:c/d", files), 2);
}

TEST(CpuQuota, FollowsTheCpuControllerOfVersion1) {
  EXPECT_EQ(quota_in("5:cpuset:/other\n4:cpu,cpuacct:/a/b\n0::/other",
                     {{"cpu/a/cpu.cfs_quota_us", "300000"},
                      {"cpu/a/cpu.cfs_period_us", "100000"},
                      {"cpu/a/b/cpu.cfs_quota_us", "-1"},
                      {"cpu/a/b/cpu.cfs_period_us", "100000"},
                      {"cpu/other/cpu.cfs_quota_us", "100000"},
                      {"cpu/other/cpu.cfs_period_us", "100000"}}),
            3);
}

TEST(CpuQuota, IsFoundWhereAContainerSeesOnlyItsOwnGroup) {
  EXPECT_EQ(quota_in("4:cpuacct,cpu:/docker/1f",
                     {{"cpu/cpu.cfs_quota_us", "200000"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            2);
  EXPECT_EQ(quota_in("", {{"cpu.max", "200000 100000"}}), 2);
}

}  // namespace
}  // namespace gpusign
