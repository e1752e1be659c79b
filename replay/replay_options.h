#ifndef TANDEM_REPLAY_REPLAY_OPTIONS_H_
#define TANDEM_REPLAY_REPLAY_OPTIONS_H_

#include <cstdint>
#include <filesystem>
#include <optional>

#include "tandem/modules/transform.h"
#include "tandem/replay/sampling.h"

namespace tandem {

struct ReplayOptions {
  // In rows, beyond which the oldest are overwritten.
  int64_t capacity = 1'000'000;
  Sampling sampling;
  // By default each tensor is kept where it is in the first write.
  std::optional<at::Device> device;
  // Keeps the rows in memory-mapped files there, on the CPU. An older
  // TensorDict save there is replaced.
  std::filesystem::path folder;
  // Its Inverse runs on what is written, and its Forward on samples.
  TransformPtr transform;
};

}  // namespace tandem

#endif  // TANDEM_REPLAY_REPLAY_OPTIONS_H_
