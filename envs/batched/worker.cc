#include "tandem/envs/batched/worker.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/impl/alloc_cpu.h>
#include <c10/util/accumulate.h>

#include <exception>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/base/bytes.h"
#include "tandem/envs/core/out_of_process_env.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

constexpr int64_t kPositions = 2;

std::vector<std::pair<Key, Spec>> StepLeaves(const EnvSpecs& specs) {
  std::vector<std::pair<Key, Spec>> leaves;
  for (const Composite& part : std::initializer_list<Composite>{
           specs.observation, specs.done, specs.action}) {
    std::ranges::move(part.Leaves(), std::back_inserter(leaves));
  }
  for (const Composite& part : std::initializer_list<Composite>{
           specs.observation, specs.reward, specs.done}) {
    for (const auto& [key, spec] : part.Leaves())
      leaves.emplace_back(Key("next") / key, spec);
  }
  return leaves;
}

size_t BytesOf(const Spec& spec) {
  return AlignUp(kPositions * c10::multiply_integers(spec.shape()) *
                 c10::elementSize(spec.dtype()));
}

std::shared_ptr<void> Zeros(size_t size) {
  std::shared_ptr<void> memory(c10::alloc_cpu(size), c10::free_cpu);
  std::fill_n(static_cast<char*>(memory.get()), size, 0);
  return memory;
}

class Inline : public Worker {
 public:
  explicit Inline(const MakeOne& make) : server_(make()) {}

  void AwaitStart() override {}
  const EnvSpecs& specs() const override { return server_.env().specs(); }
  const TensorDict& buffers() const override { return server_.buffers(); }
  void Begin(const WorkerCommand& command) override { command_ = command; }
  void Finish(InfoLog* info) override {
    server_.Serve(command_);
    if (info != nullptr) info->Append(server_.info());
  }
  std::optional<EnvSnapshot> Save() override { return server_.env().Save(); }
  void Load(const EnvSnapshot& snapshot) override {
    server_.env().Load(snapshot);
  }

 protected:
  EnvServer& server() { return server_; }

 private:
  EnvServer server_;
  WorkerCommand command_;
};

class Sending final : public Inline {
 public:
  Sending(const MakeOne& make, const WorkerTimeouts& timeouts)
      : Inline(make), env_(dynamic_cast<OutOfProcessEnv&>(server().env())) {
    env_.LimitWaits(timeouts.step_s);
  }

  void Begin(const WorkerCommand& command) override {
    Inline::Begin(command);
    try {
      server().SendAhead(command);
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  void Finish(InfoLog* info) override {
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    Inline::Finish(info);
  }

  void Dismiss() override { env_.Dismiss(); }

 private:
  OutOfProcessEnv& env_;
  std::exception_ptr error_;
};

}  // namespace

size_t WorkerBufferBytes(const EnvSpecs& specs) {
  size_t bytes = 0;
  for (const auto& [key, spec] : StepLeaves(specs)) bytes += BytesOf(spec);
  return bytes;
}

TensorDict WorkerBuffers(const EnvSpecs& specs,
                         const std::shared_ptr<void>& memory) {
  TensorDict buffers({kPositions, specs.done.shape().front()});
  char* next = static_cast<char*>(memory.get());
  for (const auto& [key, spec] : StepLeaves(specs)) {
    buffers.Set(key, at::from_blob(
                         next, ReplacePrefix(spec.shape(), 0, {kPositions}),
                         [memory](void* /*data*/) {}, at::dtype(spec.dtype())));
    next += BytesOf(spec);
  }
  return buffers;
}

EnvServer::EnvServer(std::unique_ptr<Env> env,
                     const std::shared_ptr<void>& memory)
    : env_(std::move(env)) {
  TORCH_CHECK(env_ != nullptr, "the factory gave no environment");
  const EnvSpecs& specs = env_->specs();
  buffers_ = WorkerBuffers(
      specs, memory != nullptr ? memory : Zeros(WorkerBufferBytes(specs)));
  own_ = buffers_.ShallowCopy();
  for (const auto& [key, spec] : StepLeaves(specs)) {
    if (spec.device().is_cpu()) continue;
    own_.Set(key, own_.Get(key).to(spec.device()));
    staged_ = true;
  }
  observations_ = KeysOf({specs.observation});
  if (auto* elsewhere = dynamic_cast<OutOfProcessEnv*>(env_.get()))
    sending_ = elsewhere->BindSending(own_);
}

void EnvServer::SendAhead(const WorkerCommand& command) {
  if (sending_) Run(*sending_, command);
}

void EnvServer::Serve(const WorkerCommand& command) {
  const at::NoGradGuard no_grad;
  auto found = bound_.find(command.carried);
  if (found == bound_.end()) {
    std::vector<Key> carried;
    carried.reserve(command.carried.size());
    for (const int64_t position : command.carried)
      carried.push_back(observations_.at(position));
    found = bound_.emplace(command.carried, Bind(*env_, own_, carried)).first;
  }
  if (staged_) own_.UpdateInPlace(buffers_);
  Run(found->second, command);
  if (staged_) buffers_.UpdateInPlace(own_);
}

void EnvServer::Run(const BoundEnv& bound, const WorkerCommand& command) {
  info_.Truncate(0);
  Rng rng = command.rng;
  Rng rows_rng = command.rows_rng;
  (command.reset ? bound.reset_finished : bound.step)(
      0, {.rng = &rng,
          .actions = command.actions,
          .first_row = command.first_row,
          .worker_streams = {.rows = &rows_rng,
                             .coming_reset = command.coming_reset
                                                 ? &*command.coming_reset
                                                 : nullptr},
          .info = command.wants_info ? &info_ : nullptr});
}

std::unique_ptr<Worker> InlineWorker(const MakeOne& make) {
  return std::make_unique<Inline>(make);
}

std::unique_ptr<Worker> SendingWorker(const MakeOne& make,
                                      const WorkerTimeouts& timeouts) {
  return std::make_unique<Sending>(make, timeouts);
}

}  // namespace tandem::internal
