// Several environments as one, run in turn, on threads or in processes. All
// three give the same data for a seed.

#ifndef TANDEM_ENVS_BATCHED_BATCHED_ENV_H_
#define TANDEM_ENVS_BATCHED_BATCHED_ENV_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tandem/envs/batched/worker.h"
#include "tandem/envs/batched/worker_kind.h"
#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace tandem {

// The rows of its workers, one worker after the other. A worker may have any
// number of them.
//
// An error names the worker. After an exception in an environment, reset it. If
// a worker crashes or is late, all are closed.
class BatchedEnv final : public Env {
 public:
  static constexpr int64_t kMaxWorkers = 1024;

  // For Tandem's own use: the functions below make one.
  explicit BatchedEnv(std::vector<std::unique_ptr<internal::Worker>> workers);
  ~BatchedEnv() override { Close(); }

  // Step in two halves, between which the caller is free while the workers run.
  // Nothing else may be asked of the environment meanwhile. Receive returns
  // `data`.
  void Send(const TensorDict& data, const Context& context = {});
  TensorDict Receive();

  // Ends the workers; a thread that hangs is left behind. Any later use but
  // Close is an error.
  void Close();

  std::optional<EnvSnapshot> Save() const override;
  void Load(const EnvSnapshot& snapshot) override;
  Bound Bind(const TensorDict& steps, const std::vector<Key>& carried) override;

 private:
  // A worker's share of the buffers, with the entries in the order of the keys
  // below.
  struct Share {
    int64_t first_row;
    int64_t rows;
    std::vector<at::Tensor> inputs;
    std::vector<at::Tensor> outputs;
    std::vector<at::Tensor> fresh;
    at::Tensor mask;
  };

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override;
  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override;

  void CheckIdle() const;

  // An input that is undefined is not passed on. `carried` has a tensor,
  // perhaps undefined, for each observation.
  void BeginStep(at::TensorList inputs, at::TensorList carried,
                 const Context& context);
  void BeginStep(const TensorDict& data, const Context& context);
  void FinishStep(at::TensorList outputs);

  // Calls `call` with each worker's index, also after one has thrown, and then
  // throws the first error.
  void ForEachWorker(c10::function_ref<void(size_t)> call) const;

  // Emptied when a worker is lost, even in a const method.
  mutable std::vector<std::unique_ptr<internal::Worker>> workers_;
  std::vector<Share> shares_;
  std::vector<Key> observations_;
  // Both start with the observations.
  std::vector<Key> input_keys_;
  std::vector<Key> output_keys_;
  std::optional<TensorDict> sent_;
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
