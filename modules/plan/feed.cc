#include "tandem/modules/plan/feed.h"

#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal::plan {

Rows RowsOf(const TensorDict& batch, const Context& context) {
  const at::IntArrayRef size = batch.batch_size();
  return {.count = c10::multiply_integers(size),
          .steps = context.time == TimeMode::kSequence ? size.back() : 1};
}

Feed::Feed(const Plan& plan)
    : plan_(plan),
      tensors_(plan.slots.size()),
      data_(plan.slots.size()),
      noise_(plan.steps.size()) {}

bool Feed::Take(const TensorDict& batch) {
  if (batch.batch_dims() == 0 ||
      c10::multiply_integers(batch.batch_size()) == 0)
    return false;
  return std::ranges::all_of(
      plan_.inputs, [&](const std::pair<Key, Slot>& input) {
        const SlotInfo& info = plan_.slots[input.second];
        const at::Tensor tensor = batch.Get(input.first, at::Tensor());
        if (!tensor.defined() || !IsPlain(tensor) || tensor.requires_grad() ||
            tensor.scalar_type() != info.dtype ||
            tensor.sizes().slice(batch.batch_dims()) !=
                at::IntArrayRef(info.shape)) {
          return false;
        }
        Give(input.second, tensor.contiguous());
        return true;
      });
}

void Feed::Give(Slot slot, const at::Tensor& tensor) {
  tensors_[slot] = tensor;
  data_[slot] = static_cast<char*>(tensor.data_ptr());
}

void Feed::Draw(Rows rows, const Context& context) {
  batch_ = rows;
  if (plan_.has_opaque()) return;
  for (size_t step = 0; step < plan_.steps.size(); ++step)
    DrawFor(step, rows, context);
}

void Feed::DrawFor(size_t step, Rows rows, const Context& context) {
  const int64_t width = context.actions == ActionMode::kSample
                            ? plan_.steps[step].signature.noise_width
                            : 0;
  noise_[step].resize(rows.count * width);
  if (width == 0) return;
  noise_from_ = rows.first;
  Rng rng = context.NewStream();
  plan_.steps[step].operation->Draw(
      rng, {rows.first - batch_.first, rows.count, batch_.count},
      noise_[step].data());
}

const float* Feed::noise(size_t step, int64_t row) const {
  if (noise_[step].empty()) return nullptr;
  return &noise_[step]
                [(row - noise_from_) * plan_.steps[step].signature.noise_width];
}

}  // namespace tandem::internal::plan
