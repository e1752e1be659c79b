// The parts of a BatchedEnv: each has an environment, and buffers through which
// its rows come and go.

#ifndef TANDEM_ENVS_BATCHED_WORKER_H_
#define TANDEM_ENVS_BATCHED_WORKER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "tandem/base/rng.h"
#include "tandem/envs/batched/worker_kind.h"
#include "tandem/envs/core/info_log.h"
#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace tandem::internal {

// All that a step or a reset needs beside the buffers.
struct WorkerCommand {
  // A reset is of the rows that are done in "next".
  bool reset = false;
  Rng rng{0};
  Rng rows_rng{0};
  int64_t first_row = 0;
  ActionMode actions = ActionMode::kSample;
  // The positions, among the observation's leaves, of those that the policy has
  // written into "next".
  std::vector<int64_t> carried;
  bool wants_info = false;
  // As in the context. A process does without it.
  std::optional<Rng> coming_reset;
};

// Every entry of a step, on the CPU, with the batch size [2, rows]. A step
// reads and writes position 0, and a reset writes its observation at 1.
// `memory` has WorkerBufferBytes, is aligned, and is kept alive by the result.
size_t WorkerBufferBytes(const EnvSpecs& specs);
TensorDict WorkerBuffers(const EnvSpecs& specs,
                         const std::shared_ptr<void>& memory);

// Carries out orders, on whichever thread or process has the environment.
class EnvServer {
 public:
  // Without `memory` it allocates its own.
  explicit EnvServer(std::unique_ptr<Env> env,
                     const std::shared_ptr<void>& memory = nullptr);

  Env& env() const { return *env_; }
  const TensorDict& buffers() const { return buffers_; }

  // Starts on the command, if the environment is an OutOfProcessEnv. Serve must
  // follow.
  void SendAhead(const WorkerCommand& command);
  void Serve(const WorkerCommand& command);
  // What the environment reported in that, as an InfoLog's bytes.
  std::string_view info() const { return info_.bytes(); }

 private:
  void Run(const BoundEnv& bound, const WorkerCommand& command);

  std::unique_ptr<Env> env_;
  TensorDict buffers_;
  // The same, unless some entries belong on another device.
  TensorDict own_;
  bool staged_ = false;
  std::vector<Key> observations_;
  std::map<std::vector<int64_t>, BoundEnv> bound_;
  std::optional<BoundEnv> sending_;
  InfoLog info_;
};

// Methods throw what the environment does. A StatusError with the code
// Unavailable means that the worker is lost.
class Worker {
 public:
  virtual ~Worker() = default;

  // Waits until the environment has been built. Must come first.
  virtual void AwaitStart() = 0;

  virtual const EnvSpecs& specs() const = 0;
  virtual const TensorDict& buffers() const = 0;

  // The buffers belong to the worker from one to the other. Finish adds what
  // the environment reported to `info`, if that is not null.
  virtual void Begin(const WorkerCommand& command) = 0;
  virtual void Finish(InfoLog* info) = 0;

  virtual std::optional<EnvSnapshot> Save() = 0;
  virtual void Load(const EnvSnapshot& snapshot) = 0;

  // Asks it to end, so that several can do so at once. Only the destructor may
  // follow.
  virtual void Dismiss() {}
};

using MakeOne = std::function<std::unique_ptr<Env>()>;

// The first three have built their environment when they return, so factories
// never run at the same time.
std::unique_ptr<Worker> InlineWorker(const MakeOne& make);
// For an OutOfProcessEnv: it works from Begin on.
std::unique_ptr<Worker> SendingWorker(const MakeOne& make,
                                      const WorkerTimeouts& timeouts);
std::unique_ptr<Worker> ThreadWorker(MakeOne make,
                                     const WorkerTimeouts& timeouts);

// It builds its environment under a ScopedSeed.
std::unique_ptr<Worker> ProcessWorker(std::string_view id,
                                      const EnvOptions& options,
                                      const Rng& seed,
                                      const WorkerTimeouts& timeouts);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_BATCHED_WORKER_H_
