#ifndef TANDEM_BASE_CONTROL_GROUP_H_
#define TANDEM_BASE_CONTROL_GROUP_H_

#include <filesystem>
#include <string_view>
#include <vector>

namespace tandem::internal {

// The folders under `root` with this process's limits for a controller such as
// "memory": those of its own group and of all around it, in either version.
std::vector<std::filesystem::path> ControlGroups(
    const std::filesystem::path& root, std::string_view controller);

// Those that this process may run on, or the quota of its control groups if
// that is less, as in a container. At least 1.
int UsableCores(const std::filesystem::path& root = "/");

}  // namespace tandem::internal

#endif  // TANDEM_BASE_CONTROL_GROUP_H_
