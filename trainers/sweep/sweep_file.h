#ifndef TANDEM_TRAINERS_SWEEP_SWEEP_FILE_H_
#define TANDEM_TRAINERS_SWEEP_SWEEP_FILE_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/trainers/sweep/search_space.h"

namespace tandem::internal {

// One entry of sweep.json.
struct SweepRun {
  enum class State : uint8_t { kWaiting, kRunning, kFinished, kFailed };

  SweepValues values;
  Args config;
  // Within the sweep's folder.
  std::string name;
  // Tells whether a finished run was made from the same config.
  uint32_t config_crc32c = 0;
  State state = State::kWaiting;
  std::string error;
};

// A file name that shows the values, and is theirs alone.
std::string NameOfChoice(const SweepValues& choice);

// Marks those that an earlier sweep in this folder has finished from the same
// config. Throws ArgError if a sweep would overwrite other files there.
void KeepFinishedRuns(const std::filesystem::path& folder,
                      std::span<SweepRun> runs);

// Throws.
void WriteSweepFile(const std::filesystem::path& folder,
                    std::span<const SweepRun> runs);

// The folders of all runs in it, if this is a sweep's; otherwise itself.
std::vector<std::filesystem::path> RunsIn(const std::filesystem::path& folder);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_SWEEP_FILE_H_
