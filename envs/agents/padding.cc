#include "tandem/envs/agents/padding.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tandem/specs/env_specs.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

// `steps` count over both batch dims, and have the result's batch size.
TensorDict StepsAt(const TensorDict& rollout, const at::Tensor& steps) {
  return rollout.Apply(
      [&](const at::Tensor& leaf) {
        return leaf.flatten(0, 1)
            .index_select(0, steps.flatten().to(leaf.device()))
            .view(ReplacePrefix(leaf.sizes(), 2, steps.sizes()));
      },
      steps.sizes());
}

}  // namespace

TensorDict WithoutPadding(const TensorDict& rollout, const at::Tensor& mask) {
  const at::Tensor steps = mask.cpu().flatten().nonzero().t();
  return steps.numel() == mask.numel() ? rollout : StepsAt(rollout, steps);
}

TensorDict WithPaddingFilled(const TensorDict& rollout, bool recurrent) {
  const std::vector<uint8_t> real = ToVector<uint8_t>(rollout[PaddingMask()]);
  const auto size = std::ssize(real);
  const int64_t count = std::ranges::count(real, 1);
  if (count == size) return rollout;
  TORCH_CHECK(count > 0 && !recurrent, "agents were absent from ",
              recurrent ? "some" : "all",
              " of a learner's steps, so the algorithm must leave those out "
              "itself: add ",
              PaddingMask(), " to its rollout keys, which is false for them");
  const int64_t length = rollout.batch_size().back();
  std::vector<int64_t> sources(size);
  std::vector<uint8_t> breaks(size);
  for (int64_t i = 0, spare = -1; i < size; ++i) {
    if (real[i] == 0) {
      for (spare = (spare + 1) % size; real[spare] == 0;)
        spare = (spare + 1) % size;
    }
    sources[i] = real[i] == 0 ? spare : i;
    if (i % length > 0 &&
        (sources[i] != sources[i - 1] + 1 || sources[i] % length == 0))
      breaks[i - 1] = 1;
  }
  TensorDict filled =
      StepsAt(rollout, at::tensor(sources).view(rollout.batch_size()));
  const at::Tensor done = filled[Next("done")];
  const at::Tensor cut =
      at::tensor(breaks).to(done.device(), at::kBool).view_as(done).gt(done);
  for (const Key& flag : {Next("done"), Next("truncated")}) {
    if (filled.Contains(flag)) filled[flag].logical_or_(cut);
  }
  return filled;
}

}  // namespace tandem::internal
