#include "tandem/distributed/collective/backend.h"

#include <ATen/ops/empty_like.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/rendezvous.h"

namespace tandem::internal {
namespace {

using WorkPtr = c10::intrusive_ptr<c10d::Work>;

// A backend's destructor waits for its operations, and one with a frozen rank
// never ends.
void KeepForEver(c10::intrusive_ptr<c10d::Backend> backend) {
  static std::mutex mutex;
  static auto* const kept = new std::vector<c10::intrusive_ptr<c10d::Backend>>;
  const std::scoped_lock lock(mutex);
  kept->push_back(std::move(backend));
}

}  // namespace

struct Backend::State : Meeting {
  bool is_nccl;
  bool left = false;
  bool busy = false;
  std::mutex mutex;
  WorkPtr transfer;  // Guarded by mutex.

  // NCCL's future and `wait` concern only the stream, and what is aborted there
  // seems to succeed.
  void FinishOnDevice(const WorkPtr& work) const {
    while (!work->isCompleted() && monitor->failure().ok())
      std::this_thread::yield();
    OrThrow(monitor->failure());
    work->wait();
  }

  void Finish(const WorkPtr& work) {
    if (is_nccl) {
      FinishOnDevice(work);
      return;
    }
    busy = true;
    const auto future = work->getFuture();
    future->addCallback(
        [weak = std::weak_ptr(monitor)](c10::ivalue::Future& /*done*/) {
          if (const std::shared_ptr<Monitor> alive = weak.lock()) alive->Wake();
        });
    // The monitor has the deadline: a rank that is merely slow may take any
    // time.
    while (!monitor->Await([&] { return future->completed(); }, 3600))
      OrThrow(monitor->failure());
    busy = false;

    work->wait();
  }

  // Gloo's sends and receives have no future, but can be aborted.
  void FinishTransfer(const WorkPtr& work) {
    if (is_nccl) {
      FinishOnDevice(work);
      return;
    }
    Watch(work);
    const absl::Cleanup unwatch = [this] { Watch({}); };
    if (monitor->failure().ok() && work->wait(kForEver)) return;
    OrThrow(monitor->failure());
  }

  void Watch(WorkPtr work) {
    const std::scoped_lock lock(mutex);
    transfer = std::move(work);
  }

  void Abort() {
    if (is_nccl) backend->abort();
    const std::scoped_lock lock(mutex);
    if (transfer) transfer->abort();
  }
};

Backend::Backend(const GroupOptions& options)
    : state_(std::make_unique<State>(Meet(options), options.device.is_cuda())) {
  monitor().OnFailure([this] {
    // The group has failed already, and there is nothing more to do if this
    // does too.
    Catching([this] {
      state_->Abort();
      return absl::OkStatus();
    }).IgnoreError();
  });
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
Backend::~Backend() {
  monitor().OnFailure(nullptr);
  if (state_->busy || (state_->is_nccl && !state_->left))
    KeepForEver(state_->backend);
}

const std::string& Backend::epoch() const { return state_->epoch; }

Monitor& Backend::monitor() const { return *state_->monitor; }

void Backend::Send(const at::Tensor& tensor, int to) {
  std::vector<at::Tensor> tensors = {tensor};
  state_->FinishTransfer(state_->backend->send(tensors, to, /*tag=*/0));
}

void Backend::Receive(const at::Tensor& tensor, int from) {
  std::vector<at::Tensor> tensors = {tensor};
  state_->FinishTransfer(state_->backend->recv(tensors, from, /*tag=*/0));
}

void Backend::Broadcast(const at::Tensor& tensor, int root) {
  std::vector<at::Tensor> tensors = {tensor};
  state_->Finish(state_->backend->broadcast(tensors, {.rootRank = root}));
}

void Backend::AllReduce(const at::Tensor& tensor, Reduction reduction) {
  constexpr std::array kOperations = {c10d::ReduceOp::SUM, c10d::ReduceOp::MIN,
                                      c10d::ReduceOp::MAX};
  std::vector<at::Tensor> tensors = {tensor};
  state_->Finish(state_->backend->allreduce(
      tensors, {.reduceOp = kOperations[static_cast<size_t>(reduction)]}));
}

std::vector<at::Tensor> Backend::Gather(const at::Tensor& tensor,
                                        std::optional<int> root) {
  c10d::Backend& backend = *state_->backend;
  std::vector<at::Tensor> own = {tensor};
  std::vector<std::vector<at::Tensor>> all;
  if (!root || *root == backend.getRank()) {
    all.emplace_back(backend.getSize());
    for (at::Tensor& slot : all.front()) slot = at::empty_like(tensor);
  }
  state_->Finish(root ? backend.gather(all, own, {.rootRank = *root})
                      : backend.allgather(all, own));
  return all.empty() ? std::vector<at::Tensor>() : all.front();
}

absl::Status Backend::Leave() {
  TANDEM_RETURN_IF_ERROR(monitor().Leave());
  state_->left = true;
  state_->backend->shutdown();
  return absl::OkStatus();
}

}  // namespace tandem::internal
