#include "tandem/envs/batched/batched_env.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/scalar_tensor.h>
#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/envs/batched/joined_specs.h"
#include "tandem/envs/batched/worker.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using internal::WorkerCommand;
using Workers = std::vector<std::unique_ptr<internal::Worker>>;

// Throws the current exception again, with the worker's index. A bad option is
// no worker's fault.
[[noreturn]] void Blame(size_t worker) {
  const absl::Status status = internal::StatusOfCurrentException();
  if (absl::IsInvalidArgument(status))
    throw ArgError(std::string(status.message()));
  throw internal::StatusError(
      status.code(),
      absl::StrCat("worker ", worker,
                   " of the environment failed: ", status.message()));
}

EnvSpecs SpecsOf(const Workers& workers) {
  std::vector<EnvSpecs> specs;
  for (const auto& worker : workers) specs.push_back(worker->specs());
  return internal::JoinedSpecs(specs);
}

// Copies between some rows of `whole` and a worker's buffer, without libtorch
// if it can.
void CopyRows(const at::Tensor& whole, int64_t first, const at::Tensor& part,
              bool to_worker) {
  if (part.numel() == 0) return;
  if (!whole.is_cpu() || !whole.is_contiguous()) {
    const at::Tensor rows = whole.narrow(0, first, part.size(0));
    (to_worker ? part : rows).copy_(to_worker ? rows : part);
    return;
  }
  char* rows = static_cast<char*>(whole.data_ptr()) +
               first * part.nbytes() / part.size(0);
  if (to_worker) {
    std::memcpy(part.data_ptr(), rows, part.nbytes());
  } else {
    std::memcpy(rows, part.const_data_ptr(), part.nbytes());
  }
}

// A transform further out may have put something else under an observation's
// key.
bool Fits(const at::Tensor& whole, const at::Tensor& part) {
  return whole.defined() && whole.dtype() == part.dtype() &&
         whole.dim() == part.dim() &&
         whole.sizes().slice(1) == part.sizes().slice(1);
}

// The rows get the streams that one batch would give them. Workers may draw
// from their copies any number of times, so the caller goes on with another.
WorkerCommand NewCommand(const Context& context) {
  Rng* const rows = context.worker_streams.rows != nullptr
                        ? context.worker_streams.rows
                        : context.rng;
  WorkerCommand command = {
      .rows_rng = rows != nullptr ? *rows : context.NewStream(),
      .first_row = context.first_row,
      .actions = context.actions,
      .wants_info = context.info != nullptr};
  if (const Rng* reset = context.worker_streams.coming_reset)
    command.coming_reset = *reset;
  if (rows != nullptr) *rows = rows->Fork(~rows->Bits64());
  command.rng = context.NewStream();
  return command;
}

WorkerCommand For(WorkerCommand command, int64_t first_row) {
  command.first_row += first_row;
  command.rng = command.rng.Fork(first_row);
  return command;
}

std::vector<at::Tensor> TensorsIn(const TensorDict& data,
                                  const std::vector<Key>& keys) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(keys.size());
  for (const Key& key : keys) tensors.push_back(data.Get(key, at::Tensor()));
  return tensors;
}

std::vector<at::Tensor> At(std::vector<at::Tensor> tensors, int64_t t) {
  for (at::Tensor& tensor : tensors) {
    if (tensor.defined()) tensor = tensor.select(0, t);
  }
  return tensors;
}

// A collector's buffers with one dim for steps and rows, so that a step needs
// no view of its own.
std::vector<at::Tensor> RowsIn(const TensorDict& steps,
                               const std::vector<Key>& keys) {
  std::vector<at::Tensor> tensors = TensorsIn(steps, keys);
  for (at::Tensor& tensor : tensors) {
    if (tensor.defined()) {
      tensor = tensor.view(internal::ReplacePrefix(
          tensor.sizes(), 2, {tensor.size(0) * tensor.size(1)}));
    }
  }
  return tensors;
}

class WorkerBatch final : public BatchedEnv {
 public:
  explicit WorkerBatch(Workers workers);
  ~WorkerBatch() override { Close(); }

  TensorDict Receive() override;
  void Close() override;
  std::optional<EnvSnapshot> Save() const override;
  void Load(const EnvSnapshot& snapshot) override;

 private:
  // A worker's rows of the buffers, with the entries in the order of the keys
  // below.
  struct WorkerRows {
    int64_t first_row;
    int64_t rows;
    std::vector<at::Tensor> inputs;
    std::vector<at::Tensor> outputs;
    std::vector<at::Tensor> fresh;
    at::Tensor mask;
  };

  void DoSend(const TensorDict& data, const Context& context) override;
  internal::BoundEnv DoBind(const TensorDict& steps,
                            const std::vector<Key>& carried) override;
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override;
  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override;

  void CheckIdle() const;

  // In these three, the batch's rows start at `start` in each tensor.
  // An input that is undefined is not passed on. `carried` has a tensor,
  // perhaps undefined, for each observation.
  void BeginStep(at::TensorList inputs, at::TensorList carried, int64_t start,
                 const Context& context);
  void FinishStep(at::TensorList outputs, int64_t start,
                  const Context& context);
  // The other rows of `observations` stay as they are. Those start at `to`.
  void ResetRows(const at::Tensor& mask, int64_t start,
                 at::TensorList observations, int64_t to,
                 const Context& context);
  void BeginStep(const TensorDict& data, const Context& context);

  // Calls `call` with each worker's index, also after one has thrown, and then
  // throws the first error.
  void ForEachWorker(c10::function_ref<void(size_t)> call) const;

  // Emptied when a worker is lost, even in a const method.
  mutable Workers workers_;
  std::vector<WorkerRows> parts_;
  std::vector<Key> observations_;
  // Both start with the observations.
  std::vector<Key> input_keys_;
  std::vector<Key> output_keys_;
  std::optional<TensorDict> sent_;
};

WorkerBatch::WorkerBatch(Workers workers)
    : BatchedEnv(SpecsOf(workers)),
      workers_(std::move(workers)),
      observations_(internal::KeysOf({specs().observation})),
      input_keys_(internal::KeysOf(
          {specs().observation, specs().done, specs().action})),
      output_keys_(internal::KeysOf(
          {specs().observation, specs().reward, specs().done})) {
  int64_t first_row = 0;
  for (const auto& worker : workers_) {
    const TensorDict& buffers = worker->buffers();
    const TensorDict next = buffers.GetNested("next");
    parts_.push_back({.first_row = first_row,
                      .rows = buffers.batch_size()[1],
                      .inputs = At(TensorsIn(buffers, input_keys_), 0),
                      .outputs = At(TensorsIn(next, output_keys_), 0),
                      .fresh = At(TensorsIn(buffers, observations_), 1),
                      .mask = next.Get("done")[0].squeeze(-1)});
    first_row += parts_.back().rows;
  }
}

void WorkerBatch::DoSend(const TensorDict& data, const Context& context) {
  CheckIdle();
  CheckActions(data);
  BeginStep(data, context);
  sent_ = data;
}

TensorDict WorkerBatch::Receive() {
  if (sent_) return Step(*sent_);
  TORCH_CHECK(false, "there is nothing to receive; call Send first");
}

void WorkerBatch::Close() {
  for (const auto& worker : workers_) worker->Dismiss();
  workers_.clear();
  parts_.clear();
  sent_.reset();
}

std::optional<EnvSnapshot> WorkerBatch::Save() const {
  CheckIdle();
  TensorDict state;
  ForEachWorker([&](size_t i) {
    const std::optional<EnvSnapshot> own = workers_[i]->Save();
    if (own) {
      state.Set(
          std::to_string(i),
          TensorDict({{"version", at::scalar_tensor(own->version, at::kLong)},
                      {"state", own->state}},
                     {}));
    }
  });
  return state.Keys().size() == workers_.size()
             ? std::optional(EnvSnapshot{.state = state})
             : std::nullopt;
}

void WorkerBatch::Load(const EnvSnapshot& snapshot) {
  CheckIdle();
  TORCH_CHECK(
      snapshot.version == 1 && snapshot.state.Keys().size() == workers_.size(),
      "the snapshot is not of an environment with ", workers_.size(),
      " workers");
  ForEachWorker([&](size_t i) {
    const TensorDict own = snapshot.state.GetNested(std::to_string(i));
    workers_[i]->Load({.version = own.Get("version").item<int64_t>(),
                       .state = own.GetNested("state")});
  });
}

internal::BoundEnv WorkerBatch::DoBind(const TensorDict& steps,
                                       const std::vector<Key>& carried) {
  const TensorDict next = steps.GetNested("next");
  internal::BoundEnv bound = internal::BindStepAndReset(*this, steps, carried);
  bound.reads = internal::BoundEnv::Reads::kOwnEntries;
  bound.general.clear();
  bound.step = [this, inputs = RowsIn(steps, input_keys_),
                written = RowsIn(next.Select(carried), observations_),
                outputs = RowsIn(next, output_keys_)](int64_t t,
                                                      const Context& context) {
    CheckIdle();
    BeginStep(inputs, written, t * batch(), context);
    FinishStep(outputs, t * batch(), context);
  };
  // Flags in nested levels need clearing too, which the general way does.
  if (specs().done.Leaves().size() > internal::FlagSpecs().Leaves().size())
    return bound;
  bound.reset_finished = [this, done = next.Get("done").view({-1}),
                          observations = RowsIn(steps, observations_)](
                             int64_t t, const Context& context) {
    ResetRows(done, t * batch(), observations, (t + 1) * batch(), context);
  };
  return bound;
}

void WorkerBatch::DoReset(const at::Tensor& mask, TensorDict& observation,
                          const Context& context) {
  ResetRows(mask, 0, TensorsIn(observation, observations_), 0, context);
}

void WorkerBatch::ResetRows(const at::Tensor& mask, int64_t start,
                            at::TensorList observations, int64_t to,
                            const Context& context) {
  CheckIdle();
  WorkerCommand command = NewCommand(context);
  command.reset = true;
  const auto copy = [&](const WorkerRows& part, bool to_worker) {
    for (size_t k = 0; k < observations.size(); ++k)
      CopyRows(observations[k], to + part.first_row, part.fresh[k], to_worker);
  };
  std::vector<bool> asked;
  for (size_t i = 0; const WorkerRows& part : parts_) {
    CopyRows(mask, start + part.first_row, part.mask, /*to_worker=*/true);
    asked.push_back(
        std::ranges::count(
            std::span(part.mask.const_data_ptr<bool>(), part.rows), true) > 0);
    if (asked.back()) {
      copy(part, /*to_worker=*/true);
      workers_[i]->Begin(For(command, part.first_row));
    }
    ++i;
  }
  ForEachWorker([&](size_t i) {
    if (!asked[i]) return;
    workers_[i]->Finish(context.info);
    copy(parts_[i], /*to_worker=*/false);
  });
}

void WorkerBatch::DoStep(const TensorDict& input, TensorDict& next,
                         const Context& context) {
  // Receive passes the very container that was sent.
  if (sent_ && &internal::Level::Of(*sent_) == &internal::Level::Of(input)) {
    sent_.reset();
  } else {
    CheckIdle();
    BeginStep(input, context);
  }
  FinishStep(TensorsIn(next, output_keys_), 0, context);
}

void WorkerBatch::CheckIdle() const {
  TORCH_CHECK(!workers_.empty(),
              "the environment has been closed, or has lost a worker");
  TORCH_CHECK(!sent_, "a step has been sent; call Receive first");
}

void WorkerBatch::BeginStep(const TensorDict& data, const Context& context) {
  const at::NoGradGuard no_grad;
  BeginStep(
      TensorsIn(data, input_keys_),
      TensorsIn(data.Contains("next") ? data.GetNested("next") : TensorDict(),
                observations_),
      0, context);
}

void WorkerBatch::BeginStep(at::TensorList inputs, at::TensorList carried,
                            int64_t start, const Context& context) {
  WorkerCommand command = NewCommand(context);
  for (size_t k = 0; k < carried.size(); ++k) {
    if (Fits(carried[k], parts_.front().outputs[k]))
      command.carried.push_back(static_cast<int64_t>(k));
  }
  for (const WorkerRows& part : parts_) {
    for (size_t k = 0; k < inputs.size(); ++k) {
      if (Fits(inputs[k], part.inputs[k])) {
        CopyRows(inputs[k], start + part.first_row, part.inputs[k],
                 /*to_worker=*/true);
      }
    }
    for (const int64_t k : command.carried) {
      CopyRows(carried[k], start + part.first_row, part.outputs[k],
               /*to_worker=*/true);
    }
  }
  for (size_t i = 0; i < workers_.size(); ++i)
    workers_[i]->Begin(For(command, parts_[i].first_row));
}

void WorkerBatch::FinishStep(at::TensorList outputs, int64_t start,
                             const Context& context) {
  ForEachWorker([&](size_t i) {
    workers_[i]->Finish(context.info);
    for (size_t k = 0; k < outputs.size(); ++k) {
      CopyRows(outputs[k], start + parts_[i].first_row, parts_[i].outputs[k],
               /*to_worker=*/false);
    }
  });
}

void WorkerBatch::ForEachWorker(c10::function_ref<void(size_t)> call) const {
  std::exception_ptr first;
  size_t blamed = 0;
  bool lost = false;
  for (size_t i = 0; i < workers_.size() && !lost; ++i) {
    try {
      call(i);
    } catch (...) {
      lost = absl::IsUnavailable(internal::StatusOfCurrentException());
      if (first && !lost) continue;
      first = std::current_exception();
      blamed = i;
    }
  }
  if (!first) return;
  if (lost) {
    for (const auto& worker : workers_) worker->Dismiss();
    workers_.clear();
  }
  try {
    std::rethrow_exception(first);
  } catch (...) {
    Blame(blamed);
  }
}

template <typename Make>
std::unique_ptr<BatchedEnv> Start(int64_t count, const WorkerTimeouts& timeouts,
                                  Make make) {
  TORCH_CHECK(count > 0 && count <= internal::kMaxWorkers,
              "an environment needs from 1 to ", internal::kMaxWorkers,
              " workers, not ", count);
  for (const double seconds : {timeouts.start_s, timeouts.step_s}) {
    TORCH_CHECK(seconds > 0 && seconds <= 1e9,
                "a worker's timeout must be positive and at most 1e9 s, not ",
                seconds);
  }
  Workers workers;
  int64_t i = 0;
  try {
    for (; i < count; ++i) workers.push_back(make(i));
    for (i = 0; i < count; ++i) workers[i]->AwaitStart();
  } catch (...) {
    for (const auto& worker : workers) worker->Dismiss();
    Blame(i);
  }
  return std::make_unique<WorkerBatch>(std::move(workers));
}

}  // namespace

std::unique_ptr<BatchedEnv> SerialEnv(int64_t workers,
                                      const WorkerFactory& factory) {
  return Start(workers, {}, [&](int64_t i) {
    return internal::InlineWorker([&] { return factory(i); });
  });
}

std::unique_ptr<BatchedEnv> ParallelEnv(int64_t workers,
                                        const WorkerFactory& factory,
                                        const WorkerTimeouts& timeouts) {
  return Start(workers, timeouts, [&](int64_t i) {
    return internal::ThreadWorker([factory, i] { return factory(i); },
                                  timeouts);
  });
}

std::unique_ptr<BatchedEnv> ParallelEnv(int64_t workers, std::string_view id,
                                        const EnvOptions& options,
                                        WorkerKind kind,
                                        const WorkerTimeouts& timeouts) {
  TORCH_CHECK(workers <= options.batch, workers,
              " workers cannot share a batch of ", options.batch);
  internal::ReadPythonOptions(options.python);  // A process reads only a copy.
  const auto share = [workers, options](int64_t i) {
    EnvOptions own = options;
    own.batch = options.batch / workers + (i < options.batch % workers ? 1 : 0);
    return own;
  };
  // A constructor has no other source of randomness, and must find the same in
  // any kind of worker.
  const Rng seeds = internal::SeedFromGlobalGenerator();
  const WorkerFactory factory = [share, seeds,
                                 id = std::string(id)](int64_t i) {
    const internal::ScopedSeed seed(seeds.Fork(i));
    return MakeEnv(id, share(i));
  };
  if (kind == WorkerKind::kSerial) return SerialEnv(workers, factory);
  if (kind == WorkerKind::kThread && internal::IsPythonEnv(id)) {
    return Start(workers, timeouts, [&](int64_t i) {
      return internal::SendingWorker([&] { return factory(i); }, timeouts);
    });
  }
  if (kind == WorkerKind::kThread)
    return ParallelEnv(workers, factory, timeouts);
  return Start(workers, timeouts, [&](int64_t i) {
    return internal::ProcessWorker(id, share(i), seeds.Fork(i), timeouts);
  });
}

}  // namespace tandem
