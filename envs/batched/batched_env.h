// SerialEnv and ParallelEnv: several environments as one batch, stepped
// serially, on threads or in processes. All three give the same data for a
// seed.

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

// The concatenated rows of its workers, each of which may have any number. Do
// not derive from it.
//
// An error names the worker. After an exception in an environment, call Reset.
// If a worker crashes or times out, all workers are closed.
class BatchedEnv : public Env {
 public:
  // An asynchronous Step: the workers run between Send and Receive, and no
  // other method may be called meanwhile. Receive returns `data`.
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

// A registered environment, with `options.batch` split as evenly as possible
// among the workers. Process workers need tandem::Init in `main`. Each has as
// many compute threads as the caller, and exits when this process does.
std::unique_ptr<BatchedEnv> ParallelEnv(int64_t workers, std::string_view id,
                                        const EnvOptions& options,
                                        WorkerKind kind = WorkerKind::kProcess,
                                        const WorkerTimeouts& timeouts = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_BATCHED_BATCHED_ENV_H_
