#include "tandem/base/control_group.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "absl/strings/str_split.h"

namespace tandem::internal {

std::vector<std::filesystem::path> ControlGroups(
    const std::filesystem::path& root, std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // NUMBER:CONTROLLERS:PATH, where version 2 names no controller.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> names = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(names, controller) == 0)
      continue;
    for (std::filesystem::path group =
             std::filesystem::path(fields[2]).relative_path();
         ; group = group.parent_path()) {
      folders.push_back(root / "sys/fs/cgroup" / fields[1] / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

int UsableCores(const std::filesystem::path& root) {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : CPU_SETSIZE;
  for (const std::filesystem::path& group : ControlGroups(root, "cpu")) {
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0)
      cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<int>(cores);
}

}  // namespace tandem::internal
