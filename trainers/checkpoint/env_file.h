// What a run and its checkpoints record of the environment, so that an export
// needs no simulator.

#ifndef TANDEM_TRAINERS_CHECKPOINT_ENV_FILE_H_
#define TANDEM_TRAINERS_CHECKPOINT_ENV_FILE_H_

#include <filesystem>
#include <optional>
#include <string>

#include "tandem/distributed/setup/shard_env.h"

namespace tandem::internal {

// The file's text, with the specs of the first environment.
std::string EnvFileOf(const EnvDescription& env);

// For a batch of one. Nothing if the folder has no such file, as one of release
// 1.0.0. Throws if it is damaged.
std::optional<EnvDescription> ReadEnvFile(const std::filesystem::path& folder);

// From those of a batch, on the CPU.
EnvSpecs SpecsOfFirst(EnvSpecs specs);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CHECKPOINT_ENV_FILE_H_
