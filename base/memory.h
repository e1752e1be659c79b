#ifndef TANDEM_BASE_MEMORY_H_
#define TANDEM_BASE_MEMORY_H_

#include <cstdint>
#include <filesystem>

namespace tandem::internal {

// In bytes: this machine's, or the limit of this process's control group if
// that is less, as in a container or a Slurm job.
int64_t PhysicalMemory();

// That limit, from the files under `root`; the greatest int64 if there is none.
int64_t ControlGroupMemory(const std::filesystem::path& root);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_MEMORY_H_
