#include "tandem/tests/support/kernel_paths.h"

#include <cstdint>
#include <functional>

#include "absl/cleanup/cleanup.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tandem/kernels/switch.h"

namespace tandem::test {

void OnEveryInstructionSet(const std::function<void()>& test) {
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    ASSERT_EQ(KernelInstructionSet(), hwy::TargetName(target));
    test();
  }
}

void OnEveryPath(const std::function<void()>& test) {
  OnEveryInstructionSet(test);
  WithoutKernels(test);
}

void WithoutKernels(const std::function<void()>& test) {
  SCOPED_TRACE("kernels off");
  const absl::Cleanup restore = [] { SetKernelsEnabled(true); };
  SetKernelsEnabled(false);
  test();
}

}  // namespace tandem::test
