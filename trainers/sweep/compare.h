#ifndef TANDEM_TRAINERS_SWEEP_COMPARE_H_
#define TANDEM_TRAINERS_SWEEP_COMPARE_H_

#include <filesystem>
#include <span>

namespace tandem::internal {

// What `tandem compare` does. A folder may be a sweep's, for all its runs.
// Throws.
void CompareRuns(std::span<const std::filesystem::path> folders,
                 const std::filesystem::path& page);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_COMPARE_H_
