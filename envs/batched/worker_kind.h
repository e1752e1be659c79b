// How the workers of a batched environment run.

#ifndef TANDEM_ENVS_BATCHED_WORKER_KIND_H_
#define TANDEM_ENVS_BATCHED_WORKER_KIND_H_

#include <cstdint>

namespace tandem {

enum class WorkerKind : uint8_t { kSerial, kThread, kProcess };

struct WorkerTimeouts {
  // For building an environment.
  double start_s = 300;
  // For anything else.
  double step_s = 300;
};

}  // namespace tandem

#endif  // TANDEM_ENVS_BATCHED_WORKER_KIND_H_
