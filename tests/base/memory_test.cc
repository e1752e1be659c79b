#include "tandem/base/memory.h"

#include <filesystem>
#include <limits>
#include <map>
#include <string>

#include "gtest/gtest.h"
#include "tandem/base/control_group.h"
#include "tandem/tests/support/files.h"

namespace tandem::internal {
namespace {

int64_t LimitWith(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = test::NewFolder();
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    test::WriteFile(root / name, text);
  }
  return ControlGroupMemory(root);
}

TEST(Memory, TheLeastLimitOfTheGroupsAroundThisProcessHolds) {
  EXPECT_EQ(LimitWith({}), std::numeric_limits<int64_t>::max());
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "0::/job/step\n"},
                       {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                       {"sys/fs/cgroup/job/memory.max", "700\n"},
                       {"sys/fs/cgroup/memory.max", "900\n"}}),
            700);
  EXPECT_EQ(
      LimitWith({{"proc/self/cgroup", "5:cpu:/a\n4:memory:/unseen\n"},
                 {"sys/fs/cgroup/memory/memory.limit_in_bytes", "800\n"}}),
      800);
}

TEST(Cores, AQuotaLimitsThem) {
  const std::filesystem::path root = test::NewFolder();
  std::filesystem::create_directories(root / "proc/self");
  std::filesystem::create_directories(root / "sys/fs/cgroup/job");
  test::WriteFile(root / "proc/self/cgroup", "0::/job\n");
  test::WriteFile(root / "sys/fs/cgroup/job/cpu.max", "max 100000\n");
  EXPECT_EQ(UsableCores(root), UsableCores(root / "absent"));
  test::WriteFile(root / "sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(UsableCores(root), 1);
}

}  // namespace
}  // namespace tandem::internal
