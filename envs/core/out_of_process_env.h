#ifndef TANDEM_ENVS_CORE_OUT_OF_PROCESS_ENV_H_
#define TANDEM_ENVS_CORE_OUT_OF_PROCESS_ENV_H_

#include "tandem/envs/env.h"

namespace tandem::internal {

// A second base for an Env whose work is done by another process. One thread
// can keep several of those busy, which is faster than a thread for each: these
// would only compete with the processes for the cores.
class OutOfProcessEnv {
 public:
  virtual ~OutOfProcessEnv() = default;

  // Each of these sends off the work of its namesake in the result of Bind,
  // which must be the next call, and then only waits for the answer.
  virtual BoundEnv BindSending(const TensorDict& steps) = 0;

  // Lowers its own time limit for an answer.
  virtual void LimitWaits(double seconds) = 0;
  // As Worker::Dismiss.
  virtual void Dismiss() = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_OUT_OF_PROCESS_ENV_H_
