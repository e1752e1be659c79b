#include "tandem/cli/version.h"

#include <ATen/Version.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/version.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "tandem/kernels/switch.h"

namespace tandem::internal {

std::string VersionText() {
  return absl::StrCat(
      "tandem " TANDEM_VERSION "\ncommit: ", Commit(),
      "\nlibtorch: " TORCH_VERSION,
      at::detail::getCUDAHooks().hasCUDART() ? " with CUDA" : " for the CPU",
      "\ninstruction set: ", KernelInstructionSet(), " in Tandem's kernels, ",
      at::get_cpu_capability(), " in libtorch");
}

}  // namespace tandem::internal
