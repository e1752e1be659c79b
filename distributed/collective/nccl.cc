#include "tandem/distributed/collective/nccl.h"

#include <ATen/ops/zeros.h>
#include <c10/core/StreamGuard.h>

#include <chrono>
#include <cstdlib>
#include <exception>
#include <functional>
#include <future>
#include <string>
#include <thread>
#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/Store.hpp>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"

#ifdef USE_C10D_NCCL
#include "tandem/accelerator/transfer.h"
#if __has_include(<torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>)
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
using NcclBackend = c10d::ProcessGroupNCCL;
#else  // libtorch 2.16 has only its successor.
#include <torch/csrc/distributed/c10d/nccl2/ProcessGroupNCCL.hpp>
using NcclBackend = c10d::nccl2::ProcessGroupNCCL;
#endif
#endif

namespace tandem::internal {

void SetNcclVariables(const std::string& interface) {
  // Without "=" the name would be a prefix.
  setenv("NCCL_SOCKET_IFNAME",
         ("=" + (interface.empty() ? "lo" : interface)).c_str(), /*replace=*/0);
  // Only such a communicator may be aborted from another thread.
  setenv("TORCH_NCCL_USE_COMM_NONBLOCKING", "1", /*replace=*/0);
  // No watchdog.
  setenv("TORCH_NCCL_BLOCKING_WAIT", "1", /*replace=*/1);
  setenv("TORCH_NCCL_ENABLE_MONITORING", "0", /*replace=*/1);
  // A dump leaves a key in the launcher's store, outside any prefix, which ends
  // every later attempt at the job.
  setenv("TORCH_NCCL_DUMP_ON_TIMEOUT", "0", /*replace=*/1);
  setenv("TORCH_NCCL_EXTRA_DUMP_ON_EXEC", "0", /*replace=*/1);
}

void RunUnlessGivenUp(std::function<void()> work,
                      const std::function<void()>& keep_waiting) {
  std::packaged_task<void()> task(std::move(work));
  std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  while (done.wait_for(std::chrono::milliseconds(20)) !=
         std::future_status::ready)
    keep_waiting();
  done.get();
}

std::string NcclHint() {
  if (std::getenv("SLURM_GPUS_PER_TASK") == nullptr) return "";
  return "; with --gpus-per-task, Slurm hides the other ranks' GPUs from NCCL, "
         "so ask for --gpus-per-node and set learners.devices=cuda";
}

#ifdef USE_C10D_NCCL

c10::intrusive_ptr<c10d::Backend> ConnectNccl(
    const c10::intrusive_ptr<c10d::Store>& store, const GroupOptions& options,
    const std::function<void()>& keep_waiting) {
  SetNcclVariables(options.interface);
  const auto nccl = NcclBackend::Options::create();
  nccl->timeout = kForEver;
  const auto backend =
      c10::make_intrusive<NcclBackend>(store, options.rank, options.size, nccl);
  backend->setBoundDeviceId(options.device);
  const auto connect = [backend, device = options.device] {
    // Or a probe that never ends would block the default stream for good.
    const c10::StreamGuard aside(TransferStream(device));
    try {
      backend->eagerConnectSingleDevice(device);
      // NCCL opens its links between GPUs at their first use.
      std::vector<at::Tensor> probe = {at::zeros({1}, device)};
      backend->allreduce(probe)->wait();
    } catch (const std::exception&) {
      throw StatusError(
          absl::StatusCode::kUnavailable,
          absl::StrCat("NCCL cannot connect: ",
                       StatusOfCurrentException().message(), NcclHint()));
    }
  };
  try {
    RunUnlessGivenUp(connect, keep_waiting);
  } catch (...) {
    // That can block as well.
    std::thread([backend] {
      Catching([&] { backend->abort(); }).IgnoreError();
    }).detach();
    throw;
  }
  return backend;
}

#else

c10::intrusive_ptr<c10d::Backend> ConnectNccl(
    const c10::intrusive_ptr<c10d::Store>& /*store*/,
    const GroupOptions& /*options*/,
    const std::function<void()>& /*keep_waiting*/) {
  throw StatusError(absl::StatusCode::kInvalidArgument,
                    "this program was built without NCCL");
}

#endif

}  // namespace tandem::internal
