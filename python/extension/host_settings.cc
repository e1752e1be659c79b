#include "tandem/python/extension/host_settings.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/DefaultDtype.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <future>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "tandem/base/status.h"
#include "tandem/distributed/device/switches.h"

namespace tandem::internal::python {
namespace {

const at::ThreadLocalState& StateOfFreshThread() {
  static const auto* const state = std::async(std::launch::async, [] {
                                     return new at::ThreadLocalState();
                                   }).get();
  return *state;
}

// Those that a run may set for NCCL and cuBLAS.
std::map<std::string, std::string> CudaVariables() {
  std::map<std::string, std::string> found;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::pair<std::string, std::string> both =
        absl::StrSplit(*variable, absl::MaxSplits('=', 1));
    for (const char* prefix : {"NCCL_", "TORCH_NCCL_", "CUBLAS_"}) {
      if (both.first.starts_with(prefix)) found.insert(both);
    }
  }
  return found;
}

// Has nearly the effect of KeepFreedMemory, which could not be undone. Freeing
// a mapped block raises glibc's thresholds to its size, as any large tensor
// does.
void RaiseAllocatorThresholds() {
  void* volatile block = std::malloc(31 << 20);
  std::free(block);
}

// Each of the rest returns what puts back the present state.
using Undo = std::function<void()>;

Undo KeepProcess() {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  return [files, variables = CudaVariables()] {
    setrlimit(RLIMIT_NOFILE, &files);
    for (const auto& [name, value] : CudaVariables()) unsetenv(name.c_str());
    for (const auto& [name, value] : variables)
      setenv(name.c_str(), value.c_str(), /*replace=*/1);
  };
}

Undo KeepThreads() {
  auto* get =
      reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "kmp_get_blocktime"));
  auto* set =
      reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "kmp_set_blocktime"));
  return [set, threads = at::get_num_threads(),
          blocktime = get == nullptr ? 0 : get()] {
    // It also empties oneDNN's cache.
    if (at::get_num_threads() != threads) at::set_num_threads(threads);
    if (set != nullptr) set(blocktime);
  };
}

Undo KeepSwitches() {
  at::Context& torch = at::globalContext();
  Switches own = CurrentSwitches();
  own.deterministic = false;  // It is put back in full below.
  return
      [&torch, own, deterministic = torch.deterministicAlgorithms(),
       warns = torch.deterministicAlgorithmsWarnOnly(),
       cudnn = torch.deterministicCuDNN(), benchmark = torch.benchmarkCuDNN()] {
        SetSwitches(own);
        torch.setDeterministicAlgorithms(deterministic, warns);
        torch.setDeterministicCuDNN(cudnn);
        torch.setBenchmarkCuDNN(benchmark);
      };
}

// torch has two interfaces for these. The older one's getters throw once the
// newer one has been used.
Undo KeepOlderTf32() {
  at::Context& torch = at::globalContext();
  constexpr std::array kNames = {"highest", "high", "medium"};
  const char* matmul = kNames.front();
  bool cudnn = true;
  Catching([&] {
    matmul = kNames.at(static_cast<size_t>(torch.float32MatmulPrecision()));
    cudnn = torch.allowTF32CuDNN();
  }).IgnoreError();
  return [&torch, matmul, cudnn] {
    torch.setFloat32MatmulPrecision(matmul);
    torch.setAllowTF32CuDNN(cudnn);
  };
}

Undo KeepNewerTf32(at::Float32Backend backend, at::Float32Op operation) {
  return [=, precision =
                 at::globalContext().float32Precision(backend, operation)] {
    at::globalContext().setFloat32Precision(backend, operation, precision);
  };
}

}  // namespace

PlainTorch::PlainTorch()
    : thread_(StateOfFreshThread()), dtype_(c10::get_default_dtype()) {
  c10::set_default_dtype(caffe2::TypeMeta::Make<float>());
}

PlainTorch::~PlainTorch() { c10::set_default_dtype(dtype_); }

HostSettings::HostSettings()
    : undo_{KeepNewerTf32(at::Float32Backend::CUDA, at::Float32Op::MATMUL),
            KeepNewerTf32(at::Float32Backend::CUDA, at::Float32Op::CONV),
            KeepNewerTf32(at::Float32Backend::CUDA, at::Float32Op::RNN),
            KeepNewerTf32(at::Float32Backend::MKLDNN, at::Float32Op::MATMUL),
            KeepOlderTf32(),
            KeepSwitches(),
            KeepThreads(),
            KeepProcess()} {
  // As in the processes that the run starts.
  at::globalContext().setFloat32MatmulPrecision("highest");
  RaiseAllocatorThresholds();
}

HostSettings::~HostSettings() {
  for (const Undo& undo : std::views::reverse(undo_)) undo();
}

}  // namespace tandem::internal::python
