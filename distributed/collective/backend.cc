#include "tandem/distributed/collective/backend.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/full.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/rendezvous.h"
#include "tandem/distributed/collective/shared_board.h"
#include "tandem/tensordict/layout/plain_tensor.h"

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

WorkPtr StartAllReduce(const at::Tensor& tensor, Reduction reduction,
                       c10d::Backend& backend) {
  constexpr std::array kOperations = {c10d::ReduceOp::SUM, c10d::ReduceOp::MIN,
                                      c10d::ReduceOp::MAX};
  std::vector<at::Tensor> tensors = {tensor};
  return backend.allreduce(
      tensors, {.reduceOp = kOperations[static_cast<size_t>(reduction)]});
}

// Larger ones are left to Gloo's reduction or broadcast, which do not bring
// each rank all of them.
constexpr size_t kMaxGatheredBytes = 4096;
// Over all ranks. Larger ones are left to Gloo's ring.
constexpr size_t kMaxExchangedBytes = size_t{1} << 20;

}  // namespace

struct Backend::State : RendezvousResult {
  bool on_loopback = false;
  // Empty until it has been tried, and then null if it cannot be had.
  std::optional<std::unique_ptr<SharedBoard>> board;
  bool left = false;
  bool busy = false;
  std::mutex mutex;
  WorkPtr transfer;   // Guarded by mutex.
  WorkPtr on_stream;  // Guarded by mutex. The last that nobody waits for.
  std::jthread lookout;

  // Held during each call of NCCL. c10d would keep the state "in progress" that
  // it saw then, and never ask for an error again.
  std::shared_ptr<std::mutex> launching = std::make_shared<std::mutex>();
  std::set<int64_t> sizes_summed;

  // Starts an operation on the tensor's backend. `start` must own its
  // arguments: NCCL connects at the first of a kind, and if it is aborted then,
  // c10d spins for half an hour, so that is left to another thread.
  WorkPtr Start(const at::Tensor& tensor,
                const std::function<WorkPtr(c10d::Backend&)>& start,
                bool may_connect = true) const {
    if (!tensor.is_cuda()) return start(*gloo);
    const auto work = std::make_shared<WorkPtr>();
    const auto launch = [work, start, backend = nccl, turn = launching,
                         stream =
                             c10::impl::VirtualGuardImpl(at::kCUDA).getStream(
                                 tensor.device())] {
      const c10::StreamGuard same(stream);
      const std::scoped_lock lock(*turn);
      *work = start(*backend);
    };
    may_connect
        ? RunUnlessGivenUp(launch, [this] { OrThrow(monitor->failure()); })
        : launch();
    return *work;
  }

  // A link can fail between two ranks that both live, and this one may by then
  // be waiting for its device.
  void LookOut(const std::stop_token& stop) {
    while (!stop.stop_requested() && monitor->failure().ok()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      std::unique_lock lock(mutex);
      const WorkPtr work = on_stream;
      lock.unlock();
      const std::unique_lock turn(*launching, std::try_to_lock);
      if (!turn.owns_lock()) continue;
      const absl::Status status = Catching([&] {
        if (work && work->isCompleted() && work->exception())
          std::rethrow_exception(work->exception());
      });
      if (!status.ok()) monitor->Fail(std::string(status.message()));
    }
  }

  // NCCL's future and `wait` concern only the stream, and what is aborted there
  // seems to succeed.
  void FinishOnDevice(const WorkPtr& work) const {
    while (!work->isCompleted() && monitor->failure().ok())
      std::this_thread::yield();
    OrThrow(monitor->failure());
    work->wait();
  }

  void Finish(const at::Tensor& tensor, const WorkPtr& work,
              Meanwhile meanwhile = {}) {
    if (meanwhile) meanwhile();
    if (tensor.is_cuda()) {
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
  void FinishTransfer(const at::Tensor& tensor, const WorkPtr& work) {
    if (tensor.is_cuda()) {
      FinishOnDevice(work);
      return;
    }
    Watch(work);
    const absl::Cleanup unwatch = [this] { Watch({}); };
    if (monitor->failure().ok() && work->wait(kForEver)) return;
    OrThrow(monitor->failure());
  }

  // An all-gather in one hop, started from this thread. Gloo's own takes a hop
  // for each rank, and passes through a worker thread both ways.
  void Exchange(const at::Tensor& tensor, const std::vector<at::Tensor>& slots,
                Meanwhile meanwhile) {
    constexpr int kTag = 1;  // Send and Receive have 0.
    std::vector<WorkPtr> works;
    std::vector<at::Tensor> own = {tensor};
    for (int other = 0; other < gloo->getSize(); ++other) {
      std::vector<at::Tensor> slot = {slots[other]};
      if (other == gloo->getRank()) continue;
      works.push_back(gloo->recv(slot, other, kTag));
      works.push_back(gloo->send(own, other, kTag));
    }
    slots[gloo->getRank()].copy_(tensor);
    if (meanwhile) meanwhile();
    for (const WorkPtr& work : works) FinishTransfer(tensor, work);
  }

  void Reduce(const at::Tensor& tensor, Reduction reduction) {
    Finish(tensor,
           Start(tensor, std::bind_front(StartAllReduce, tensor, reduction)));
  }

  int64_t Least(int64_t own) {
    const at::Tensor number = at::full({1}, own, at::kLong);
    Reduce(number, Reduction::kMin);
    return number.item<int64_t>();
  }

  // Null unless every rank has it.
  SharedBoard* Board() {
    if (board) return board->get();
    std::unique_ptr<SharedBoard>& own = board.emplace();
    if (Least(on_loopback ? 1 : 0) == 0) return nullptr;
    const int rank = gloo->getRank();
    if (rank == 0) own = SharedBoard::Create(gloo->getSize(), epoch);
    const int64_t handle = Least(own == nullptr ? INT64_MAX : own->handle());
    if (rank != 0)
      own = SharedBoard::Open(rank, gloo->getSize(), epoch, handle);
    if (Least(own == nullptr ? 0 : 1) == 0) own.reset();
    return own.get();
  }

  void GatherOnBoard(const at::Tensor& tensor, const std::vector<char*>& to,
                     Meanwhile meanwhile = {}) {
    Board()->Gather(
        BytesOf(tensor), to, [this] { OrThrow(monitor->failure()); },
        meanwhile);
  }

  void Watch(WorkPtr work) {
    const std::scoped_lock lock(mutex);
    transfer = std::move(work);
  }

  void Abort() {
    if (nccl) nccl->abort();
    const std::scoped_lock lock(mutex);
    if (transfer) transfer->abort();
  }
};

Backend::Backend(const GroupOptions& options)
    : state_(std::make_unique<State>(Meet(options))) {
  state_->on_loopback = options.interface.empty();
  if (state_->nccl) {
    state_->lookout = std::jthread(
        [this](const std::stop_token& stop) { state_->LookOut(stop); });
  }
  monitor().OnFailure([this] {
    // The group has failed already, and there is nothing more to do if this
    // does too.
    Catching([this] { state_->Abort(); }).IgnoreError();
  });
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
Backend::~Backend() {
  monitor().OnFailure(nullptr);
  state_->lookout = {};
  if (state_->busy) KeepForEver(state_->gloo);
  if (state_->nccl && !state_->left) KeepForEver(state_->nccl);
}

const std::string& Backend::epoch() const { return state_->epoch; }

Monitor& Backend::monitor() const { return *state_->monitor; }

void Backend::Send(const at::Tensor& tensor, int to) {
  state_->FinishTransfer(tensor,
                         state_->Start(tensor, [=](c10d::Backend& backend) {
                           std::vector<at::Tensor> tensors = {tensor};
                           return backend.send(tensors, to, /*tag=*/0);
                         }));
}

void Backend::Receive(const at::Tensor& tensor, int from) {
  state_->FinishTransfer(tensor,
                         state_->Start(tensor, [=](c10d::Backend& backend) {
                           std::vector<at::Tensor> tensors = {tensor};
                           return backend.recv(tensors, from, /*tag=*/0);
                         }));
}

bool Backend::SharesMemory() { return state_->Board() != nullptr; }

void Backend::Broadcast(const at::Tensor& tensor, int root) {
  if (tensor.is_cpu() && tensor.nbytes() <= kMaxGatheredBytes &&
      SharesMemory()) {
    std::vector<char*> to(state_->gloo->getSize());
    to[root] = static_cast<char*>(tensor.data_ptr());
    state_->GatherOnBoard(tensor, to);
    return;
  }
  state_->Finish(tensor, state_->Start(tensor, [=](c10d::Backend& backend) {
    std::vector<at::Tensor> tensors = {tensor};
    return backend.broadcast(tensors, {.rootRank = root});
  }));
}

void Backend::AllReduce(const at::Tensor& tensor, Reduction reduction) {
  if (!tensor.is_cpu() || tensor.nbytes() > kMaxGatheredBytes) {
    state_->Reduce(tensor, reduction);
    return;
  }
  const std::vector<at::Tensor> all = Gather(tensor, std::nullopt);
  tensor.copy_(all.front());
  for (const at::Tensor& part : all | std::views::drop(1)) {
    if (reduction == Reduction::kSum) {
      tensor.add_(part);
    } else {
      tensor.copy_(reduction == Reduction::kMin ? tensor.minimum(part)
                                                : tensor.maximum(part));
    }
  }
}

void Backend::SumOnStream(const at::Tensor& tensor) {
  // NCCL picks its algorithm, and so its links, by the size.
  WorkPtr work = state_->Start(
      tensor, std::bind_front(StartAllReduce, tensor, Reduction::kSum),
      state_->sizes_summed.insert(tensor.numel()).second);
  work->synchronize();
  const std::scoped_lock lock(state_->mutex);
  state_->on_stream = std::move(work);
}

std::vector<at::Tensor> Backend::Gather(const at::Tensor& tensor,
                                        std::optional<int> root,
                                        Meanwhile meanwhile) {
  std::vector<std::vector<at::Tensor>> all;
  if (!root || *root == state_->gloo->getRank()) {
    all.emplace_back(state_->gloo->getSize());
    for (at::Tensor& slot : all.front()) slot = at::empty_like(tensor);
  }
  if (!root && tensor.is_cpu() && SharesMemory()) {
    std::vector<char*> to;
    for (const at::Tensor& slot : all.front())
      to.push_back(static_cast<char*>(slot.data_ptr()));
    state_->GatherOnBoard(tensor, to, meanwhile);
    return all.front();
  }
  if (!root && tensor.is_cpu() &&
      tensor.nbytes() * all.front().size() <= kMaxExchangedBytes) {
    state_->Exchange(tensor, all.front(), meanwhile);
    return all.front();
  }
  state_->Finish(
      tensor,
      state_->Start(tensor,
                    [=](c10d::Backend& backend) {
                      std::vector<at::Tensor> own = {tensor};
                      std::vector<std::vector<at::Tensor>> slots = all;
                      return root ? backend.gather(slots, own,
                                                   {.rootRank = *root})
                                  : backend.allgather(slots, own);
                    }),
      meanwhile);
  return all.empty() ? std::vector<at::Tensor>() : all.front();
}

at::Tensor Backend::AllToAll(const at::Tensor& rows, Meanwhile meanwhile) {
  at::Tensor received = at::empty_like(rows);
  state_->Finish(rows,
                 state_->Start(rows,
                               [=](c10d::Backend& backend) {
                                 at::Tensor from = rows;
                                 at::Tensor to = received;
                                 std::vector<int64_t> equal_parts;
                                 return backend.alltoall_base(
                                     to, from, equal_parts, equal_parts);
                               }),
                 meanwhile);
  return received;
}

absl::Status Backend::Leave() {
  TANDEM_RETURN_IF_ERROR(monitor().Leave());
  state_->left = true;
  state_->lookout = {};
  state_->gloo->shutdown();
  if (state_->nccl) state_->nccl->shutdown();
  return absl::OkStatus();
}

}  // namespace tandem::internal
