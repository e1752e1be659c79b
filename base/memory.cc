#include "tandem/base/memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "tandem/base/control_group.h"

namespace tandem::internal {

int64_t ControlGroupMemory(const std::filesystem::path& root) {
  int64_t least = std::numeric_limits<int64_t>::max();
  for (const std::filesystem::path& group : ControlGroups(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(group / name) >> limit)
        least = std::min(least, limit);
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
