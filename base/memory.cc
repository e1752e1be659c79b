#include "tandem/base/memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace tandem::internal {

int64_t ControlGroupMemory(const std::filesystem::path& root) {
  int64_t least = std::numeric_limits<int64_t>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // NUMBER:CONTROLLERS:PATH, where version 2 names no controller.
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3 || !(fields[1].empty() || fields[1] == "memory"))
      continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / fields[1];
    // The limits of the groups around it hold too.
    for (std::filesystem::path group =
             std::filesystem::path(fields[2]).relative_path();
         ; group = group.parent_path()) {
      int64_t limit = 0;
      if (std::ifstream(
              mount / group /
              (fields[1].empty() ? "memory.max" : "memory.limit_in_bytes")) >>
          limit) {
        least = std::min(least, limit);
      }
      if (group.empty()) break;
    }
  }
  return least;
}

int64_t PhysicalMemory() {
  static const int64_t bytes = std::min(
      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), ControlGroupMemory("/"));
  return bytes;
}

}  // namespace tandem::internal
