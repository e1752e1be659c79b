#include "tandem/modules/core/flat_parameters.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "tandem/base/bytes.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {

FlatParameters::FlatParameters(const TensorDict& parameters) {
  int64_t size = 0;
  for (const auto& [key, tensor] : parameters.Leaves()) {
    const auto is_same = [&](const Slot& slot) {
      return slot.parameter.is_same(tensor);
    };
    if (!tensor.requires_grad() || std::ranges::any_of(slots_, is_same))
      continue;
    slots_.push_back({.key = key, .parameter = tensor, .offset = size});
    const at::Tensor& first = slots_.front().parameter;
    TORCH_CHECK(
        tensor.dtype() == first.dtype() && tensor.device() == first.device(),
        "parameters must share a dtype and a device, but ", key, " is ",
        DtypeName(tensor.scalar_type()), " on ", tensor.device(), " and ",
        slots_.front().key, " is ", DtypeName(first.scalar_type()), " on ",
        first.device());
    size += static_cast<int64_t>(AlignUp(tensor.nbytes()) / tensor.itemsize());
  }
  TORCH_CHECK(!slots_.empty(), "there are no parameters to train");

  const at::NoGradGuard no_grad;
  values_ = at::zeros({size}, slots_.front().parameter.options());
  gradients_ = at::zeros({size}, values_.options());
  for (Slot& slot : slots_) {
    slot.parameter.set_data(slot.PartOf(values_).copy_(slot.parameter));
    slot.gradient = slot.PartOf(gradients_).tensor_data();
  }
  Gradients();
}

const at::Tensor& FlatParameters::Values() const {
  for (const Slot& slot : slots_) {
    TORCH_CHECK(
        slot.parameter.is_alias_of(values_), "the parameter ", slot.key,
        " was moved or given to another optimiser after this one was made");
  }
  return values_;
}

const at::Tensor& FlatParameters::Gradients() {
  const at::NoGradGuard no_grad;
  for (const Slot& slot : slots_) {
    at::Tensor& gradient = slot.parameter.mutable_grad();
    if (gradient.is_same(slot.gradient)) continue;
    if (gradient.defined()) {
      slot.gradient.copy_(gradient);
    } else {
      slot.gradient.zero_();
    }
    gradient = slot.gradient;
  }
  return gradients_;
}

at::Tensor FlatParameters::Slot::PartOf(const at::Tensor& flat) const {
  return flat.narrow(0, offset, parameter.numel()).view(parameter.sizes());
}

TensorDict FlatParameters::ByKey(const at::Tensor& flat) const {
  TensorDict views;
  for (const Slot& slot : slots_) views.Set(slot.key, slot.PartOf(flat));
  return views;
}

void FlatParameters::MarkChanged() const {
  for (const Slot& slot : slots_)
    slot.parameter.unsafeGetTensorImpl()->bump_version();
}

}  // namespace tandem::internal
