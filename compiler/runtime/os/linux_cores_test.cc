#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "compiler/runtime/os/os.h"

namespace docc::os {
namespace {

std::optional<int> QuotaWith(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "/cores";
  std::filesystem::remove_all(root);
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return QuotaCores(root);
}

TEST(QuotaCores, IsTheLeastOfAGroupAndItsParentsRoundedUp) {
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "0::/jobs/a/b\n"},
                       {"sys/fs/cgroup/jobs/cpu.max", "800000 100000\n"},
                       {"sys/fs/cgroup/jobs/a/cpu.max", "250000 100000\n"},
                       {"sys/fs/cgroup/jobs/a/b/cpu.max", "max 100000\n"}}),
            3);
}

TEST(QuotaCores, FindsAContainersGroupAtTheTopOfTheMount) {
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f2e\n0::/\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            1);
}

TEST(QuotaCores, IsNothingWithoutAQuota) {
  EXPECT_EQ(QuotaWith({}), std::nullopt);
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "1:cpu:/\n0::/\nnonsense"},
                       {"sys/fs/cgroup/cpu.max", "max 100000\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

}  // namespace
}  // namespace docc::os
