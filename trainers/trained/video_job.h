#ifndef TANDEM_TRAINERS_TRAINED_VIDEO_JOB_H_
#define TANDEM_TRAINERS_TRAINED_VIDEO_JOB_H_

#include <cstdint>
#include <filesystem>

#include "tandem/distributed/job.h"

namespace tandem::internal {

inline constexpr int64_t kMaxVideoSteps = 10'000;

// The job whose environment writes a video of its first episode, of so many
// steps at most. It builds nothing. Throws ArgError for a kind of file or an
// environment that can have none.
Job JobToFilm(Job job, const std::filesystem::path& file, int64_t steps);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_VIDEO_JOB_H_
