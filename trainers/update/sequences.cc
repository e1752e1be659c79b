#include "tandem/trainers/update/sequences.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros_like.h>

#include <cstdint>

#include "tandem/specs/env_specs.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

Key Position() { return {"collector", "position"}; }

}  // namespace

TensorDict Sequences::Marked(TensorDict steps, const at::Tensor& mask,
                             int64_t written) {
  const at::Tensor done = steps[Next("done")].reshape(steps.batch_size());
  const int64_t time = done.size(1);
  // A gap follows each unroll.
  const at::Tensor positions =
      at::arange(2 * written, 2 * (written + done.numel()),
                 done.options().dtype(at::kLong))
          .view({-1, 2 * time})
          .narrow(1, 0, time);
  return steps.Set(Position(), positions)
      .Set(PaddingMask(),
           mask.defined() ? mask.reshape_as(done) : at::ones_like(done));
}

TensorDict Sequences::SlotsAround(const TensorDict& drawn,
                                  const ReplayBuffer& buffer) const {
  const int64_t end = buffer.written();
  const int64_t oldest = end - buffer.size();
  const at::Tensor given = drawn["index"];
  const at::Tensor first =
      given.sub(given.sub(end).remainder(length_)).clamp_min(oldest);
  const at::Tensor index = first.unsqueeze(1)
                               .add(at::arange(-burn_in_, length_, at::kLong))
                               .clamp(oldest, end - 1)
                               .flatten();
  TensorDict slots(
      {{"index", index}, {"slot", index.remainder(buffer.options().capacity)}},
      index.sizes());
  if (!drawn.Contains("weight")) return slots;
  // Padding has the least priority of all, which would make every weight tiny.
  const at::Tensor weight = drawn["weight"];
  return slots.Set(
      "weight", weight.div(weight.max()).repeat_interleave(burn_in_ + length_));
}

TensorDict Sequences::Arranged(const TensorDict& rows) const {
  TensorDict batch = Reshape(rows, {-1, burn_in_ + length_});
  const at::Tensor positions = batch[Position()];
  const at::Tensor follows =
      positions.sub(positions.narrow(1, burn_in_, 1))
          .eq(at::arange(-burn_in_, length_, positions.options()))
          .logical_and(batch[PaddingMask()]);
  const at::Tensor steps = follows.narrow(1, burn_in_, length_);
  // A burn-in serves whole, or not at all.
  const at::Tensor whole =
      follows.narrow(1, 0, burn_in_ + 1).all(1, /*keepdim=*/true);
  const at::Tensor mask = at::cat({whole.expand({-1, burn_in_}), steps}, 1);
  // No return goes on into a masked step.
  const at::Tensor done = batch[Next("done")];
  const at::Tensor cut =
      at::cat({follows.slice(1, 1).logical_not(), at::zeros_like(whole)}, 1);
  return batch.Set(PaddingMask(), mask)
      .Set(Next("done"), done.logical_or(cut.view_as(done)));
}

void Sequences::Prioritize(ReplayBuffer& buffer, const at::Tensor& index,
                           const at::Tensor& priorities) const {
  const at::Tensor own =
      index.view({-1, burn_in_ + length_}).narrow(1, burn_in_, length_);
  TORCH_CHECK(priorities.numel() == own.size(0),
              "there must be one \"td_error\" for each of the ", own.size(0),
              " sequences, but its shape is ", priorities.sizes());
  buffer.UpdatePriorities(own.flatten(),
                          priorities.flatten().repeat_interleave(length_));
}

}  // namespace tandem::internal
