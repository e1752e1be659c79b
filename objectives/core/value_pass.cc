#include "tandem/objectives/core/value_pass.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "tandem/modules/plan/plan.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/specs/env_specs.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

std::vector<Key> StateKeys(const TensorDictModule& module) {
  std::vector<Key> keys;
  for (const auto& [key, spec] : module.state_spec().Leaves())
    keys.push_back(key);
  return keys;
}

std::vector<Key> ValueAndReached(const Key& value,
                                 const std::vector<Key>& states) {
  std::vector<Key> keys = {value};
  for (const Key& key : states) keys.push_back(Next(key));
  return keys;
}

int64_t ChunkRows(const TensorDict& inputs, int64_t rows) {
  int64_t elements = 0;
  for (const auto& [key, leaf] : inputs.Leaves()) elements += leaf.numel();
  return plan::RowsInChunk(elements / std::max<int64_t>(rows, 1));
}

// Clears the flag of each row whose `successor` is not the following row of
// `own`.
void CompareWithFollowing(const at::Tensor& successor, const at::Tensor& own,
                          std::vector<uint8_t>& same) {
  const auto rows = std::ssize(same);
  if (!own.defined() || own.sizes() != successor.sizes() ||
      own.dtype() != successor.dtype() || !IsPlain(own) ||
      !IsPlain(successor)) {
    std::ranges::fill(same, 0);
    return;
  }
  const at::Tensor first = successor.contiguous();
  const at::Tensor second = own.contiguous();
  const size_t size = own.nbytes() / rows;
  const auto* a = static_cast<const char*>(first.const_data_ptr());
  const auto* b = static_cast<const char*>(second.const_data_ptr());
  for (int64_t row = 0; size > 0 && row + 1 < rows; ++row) {
    same[row] = same[row] != 0 && std::memcmp(a + row * size,
                                              b + (row + 1) * size, size) == 0
                    ? 1
                    : 0;
  }
}

TensorDict RowsAt(const TensorDict& flat, std::span<const int64_t> rows) {
  return flat.Apply(
      [&](const at::Tensor& leaf) {
        return IsPlain(leaf) && leaf.is_contiguous()
                   ? DirectRows(leaf, rows)
                   : leaf.index_select(
                         0,
                         at::tensor(at::IntArrayRef(rows.data(), rows.size()))
                             .to(leaf.device()));
      },
      {std::ssize(rows)});
}

// Empty unless it has padding, and is on the CPU.
std::vector<int64_t> RowsWithoutPadding(const TensorDict& rollout) {
  const at::Tensor mask = rollout.Get(PaddingMask(), at::Tensor());
  if (!mask.defined() || !mask.is_cpu() || mask.all().item<bool>()) return {};
  return ToVector<int64_t>(mask.flatten().nonzero());
}

}  // namespace

ValuePass::ValuePass(TensorDictModule& value, const Key& state_value)
    : value_(value),
      states_(StateKeys(value)),
      outputs_(ValueAndReached(state_value, states_)),
      on_steps_(value, outputs_),
      on_sequences_(value, outputs_) {}

TensorDict ValuePass::Run(const TensorDict& inputs, const Context& context) {
  Inference& planned =
      context.time == TimeMode::kStep ? on_steps_ : on_sequences_;
  const std::optional<TensorDict> results = planned.Run(inputs, context);
  return results ? *results
                 : Evaluated(value_, inputs, context).Select(outputs_);
}

TensorDict ValuePass::Now(const TensorDict& rollout, const Context& context) {
  const at::NoGradGuard no_grad;
  const TensorDict inputs = rollout.Select(InputsOf(value_), /*strict=*/false);
  const int64_t rows = c10::multiply_integers(rollout.batch_size());
  if (const std::vector<int64_t> real = RowsWithoutPadding(rollout);
      !real.empty() && states_.empty()) {
    const Key& key = outputs_.front();
    const at::Tensor own =
        Now(RowsAt(Reshape(inputs, {rows}), real), context)[key];
    const at::Tensor values =
        own.new_zeros(ReplacePrefix(own.sizes(), 1, {rows}));
    values.index_copy_(0, at::tensor(real), own);
    return Reshape(TensorDict({{key, values}}, {rows}), rollout.batch_size());
  }
  const int64_t chunk = ChunkRows(inputs, rows);
  if (rows <= chunk) return Run(inputs, context);

  const bool sequences = context.time == TimeMode::kSequence;
  const int64_t steps = sequences ? rollout.batch_size().back() : 1;
  const TensorDict flat =
      sequences ? Reshape(inputs, {-1, steps}) : Reshape(inputs, {-1});
  std::vector<TensorDict> parts =
      Split(flat, std::max<int64_t>(chunk / steps, 1));
  for (TensorDict& part : parts) part = Run(part, context);
  return Reshape(Cat(parts), rollout.batch_size());
}

TensorDict ValuePass::Next(const TensorDict& rollout, const TensorDict& now,
                           const Context& context) {
  const at::NoGradGuard no_grad;
  TensorDict successors =
      rollout.GetNested("next").Select(InputsOf(value_), /*strict=*/false);
  for (const Key& key : states_)
    successors.Set(key, now.Get(internal::Next(key)));
  // The successors are no sequence: an episode's last is followed by the next
  // one's second.
  Context single = context;
  single.time = TimeMode::kStep;
  const int64_t rows = c10::multiply_integers(rollout.batch_size());
  // On a device, which successors are known already would have to be waited
  // for.
  if (rows == 0 || !now.Get(outputs_.front()).is_cpu())
    return Now(successors, single);

  std::vector<uint8_t> same(rows, 1);
  for (const auto& [key, leaf] : successors.Leaves()) {
    // A sequence has gone on from the state that it reached.
    if (context.time == TimeMode::kStep || !Has(states_, key))
      CompareWithFollowing(leaf, rollout.Get(key, at::Tensor()), same);
  }
  const int64_t steps = rollout.batch_size().back();
  for (int64_t last = steps - 1; last < rows; last += steps) same[last] = 0;
  if (rollout.Contains(PaddingMask())) {
    const std::vector<uint8_t> real = ToVector<uint8_t>(rollout[PaddingMask()]);
    for (int64_t row = 0; row < rows; ++row) {
      // Padding has no value to lend, and needs none.
      if (row + 1 < rows && real[row + 1] == 0) same[row] = 0;
      if (real[row] == 0) same[row] = 1;
    }
  }
  std::vector<int64_t> others;
  for (int64_t row = 0; row < rows; ++row) {
    if (same[row] == 0) others.push_back(row);
  }

  const Key& key = outputs_.front();
  const at::Tensor known = now.Get(key);
  const at::Tensor values = known.reshape({rows, -1}).roll(-1, 0);
  const TensorDict flat = Reshape(successors, {rows});
  const int64_t chunk = ChunkRows(flat, rows);
  for (int64_t first = 0; first < std::ssize(others); first += chunk) {
    const int64_t count = std::min(chunk, std::ssize(others) - first);
    values.index_copy_(
        0,
        at::tensor(at::IntArrayRef(&others[first], count)).to(values.device()),
        Run(RowsAt(flat, std::span(others).subspan(first, count)), single)
            .Get(key)
            .reshape({count, -1}));
  }
  return TensorDict(rollout.batch_size()).Set(key, values.view(known.sizes()));
}

}  // namespace tandem::internal
