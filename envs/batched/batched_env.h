// Several environments as one, run in turn, on threads or in processes. All
// three give the same data for a seed.

#ifndef TANDEM_ENVS_BATCHED_BATCHED_ENV_H_
#define TANDEM_ENVS_BATCHED_BATCHED_ENV_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "tandem/envs/batched/worker_kind.h"
#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace tandem {

namespace internal {
inline constexpr int64_t kMaxWorkers = 1024;
}  // namespace internal

// The rows of its workers, one worker after the other. A worker may have any
// number of them. Only Tandem derives from this.
//
// An error names the worker. After an exception in an environment, reset it. If
// a worker crashes or is late, all are closed.
class BatchedEnv : public Env {
 public:
  // Step in two halves, between which the caller is free while the workers run.
  // Nothing else may be asked of the environment meanwhile. Receive returns
  // `data`.
  void Send(const TensorDict& data, const Context& context = {}) {
    DoSend(data, context);
  }
  virtual TensorDict Receive() = 0;

  // Ends the workers; a thread that hangs is left behind. Any later use but
  // Close is an error.
  virtual void Close() = 0;

 protected:
  using Env::Env;

 private:
  virtual void DoSend(const TensorDict& data, const Context& context) = 0;
};

// Gets the worker's index. Calls come one at a time, in order.
using WorkerFactory = std::function<std::unique_ptr<Env>(int64_t worker)>;

std::unique_ptr<BatchedEnv> SerialEnv(int64_t workers,
                                      const WorkerFactory& factory);

// Each environment is built, run and destroyed on a thread of its own.
std::unique_ptr<BatchedEnv> ParallelEnv(int64_t workers,
                                        const WorkerFactory& factory,
                                        const WorkerTimeouts& timeouts = {});

// A registered environment, with the `batch` of `options` shared out as evenly
// as can be. Processes need tandem::Init in `main`; each has as many compute
// threads as the caller, and ends when this process does.
std::unique_ptr<BatchedEnv> ParallelEnv(int64_t workers, std::string_view id,
                                        const EnvOptions& options,
                                        WorkerKind kind = WorkerKind::kProcess,
                                        const WorkerTimeouts& timeouts = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_BATCHED_BATCHED_ENV_H_
