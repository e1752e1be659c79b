#include "tandem/objectives/core/flat_parameters.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <vector>

#include "tandem/base/bytes.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {

namespace {

// A tensor on the same memory whose storage starts where it does.
at::Tensor WithOwnStorage(const at::Tensor& part) {
  return at::for_blob(part.data_ptr(), part.sizes())
      .deleter([part](void* /*data*/) {})
      .options(part.options())
      .target_device(part.device())
      .make_tensor();
}

}  // namespace

FlatParameters::FlatParameters(const TensorDict& parameters) {
  for (const auto& [key, tensor] : parameters.Leaves()) {
    const auto is_same = [&](const ParameterSlot& slot) {
      return slot.parameter.is_same(tensor);
    };
    if (!tensor.requires_grad() || std::ranges::any_of(slots_, is_same))
      continue;
    slots_.push_back({.key = key, .parameter = tensor});
    const at::Tensor& first = slots_.front().parameter;
    TORCH_CHECK(
        tensor.dtype() == first.dtype() && tensor.device() == first.device(),
        "parameters must share a dtype and a device, but ", key, " is ",
        DtypeName(tensor.scalar_type()), " on ", tensor.device(), " and ",
        slots_.front().key, " is ", DtypeName(first.scalar_type()), " on ",
        first.device());
  }
  TORCH_CHECK(!slots_.empty(), "there are no parameters to train");

  const std::vector<std::vector<ParameterSlot*>> blocks = Blocks();
  int64_t size = 0;
  for (const std::vector<ParameterSlot*>& block : blocks) {
    size_t bytes = 0;
    for (ParameterSlot* slot : block) {
      slot->offset =
          size + (block.size() > 1 ? slot->parameter.storage_offset() : 0);
      bytes += slot->parameter.nbytes();
    }
    size +=
        static_cast<int64_t>(AlignUp(bytes) / block[0]->parameter.itemsize());
  }

  const at::NoGradGuard no_grad;
  values_ = at::zeros({size}, slots_.front().parameter.options());
  gradients_ = at::zeros({size}, values_.options());
  for (const std::vector<ParameterSlot*>& block : blocks) {
    const int64_t start =
        block[0]->offset - block[0]->parameter.storage_offset();
    const at::Tensor own = block.size() > 1
                               ? WithOwnStorage(values_.slice(0, start))
                               : at::Tensor();
    for (ParameterSlot* slot : block) {
      at::Tensor part = slot->PartOf(values_).copy_(slot->parameter);
      if (own.defined()) {
        part =
            own.as_strided(part.sizes(), part.strides(), slot->offset - start);
      }
      slot->parameter.set_data(part);
      slot->storage = part.storage();
      slot->gradient = slot->PartOf(gradients_).tensor_data();
    }
  }
  Gradients();
}

std::vector<std::vector<FlatParameters::ParameterSlot*>>
FlatParameters::Blocks() {
  std::vector<std::vector<ParameterSlot*>> blocks;
  for (ParameterSlot& slot : slots_) {
    std::vector<ParameterSlot*> together;
    size_t bytes = 0;
    for (ParameterSlot& other : slots_) {
      if (slot.parameter.is_cpu()) break;
      if (!other.parameter.is_alias_of(slot.parameter) ||
          !other.parameter.is_contiguous())
        continue;
      together.push_back(&other);
      bytes += other.parameter.nbytes();
    }
    if (together.empty() || bytes != slot.parameter.storage().nbytes()) {
      blocks.push_back({&slot});
    } else if (together.front() == &slot) {
      blocks.push_back(together);
    }
  }
  return blocks;
}

const at::Tensor& FlatParameters::Values() const {
  for (const ParameterSlot& slot : slots_) {
    TORCH_CHECK(
        slot.parameter.storage().is_alias_of(slot.storage), "the parameter ",
        slot.key,
        " was moved or given to another optimiser after this one was made");
  }
  return values_;
}

const at::Tensor& FlatParameters::Gradients() {
  const at::NoGradGuard no_grad;
  for (const ParameterSlot& slot : slots_) {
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

at::Tensor FlatParameters::ParameterSlot::PartOf(const at::Tensor& flat) const {
  return flat.narrow(0, offset, parameter.numel()).view(parameter.sizes());
}

TensorDict FlatParameters::ByKey(const at::Tensor& flat) const {
  TensorDict views;
  for (const ParameterSlot& slot : slots_)
    views.Set(slot.key, slot.PartOf(flat));
  return views;
}

std::vector<std::pair<int64_t, at::Tensor>> FlatParameters::ByOffset() const {
  std::vector<std::pair<int64_t, at::Tensor>> placed;
  for (const ParameterSlot& slot : slots_) {
    if (slot.parameter.numel() > 0)
      placed.emplace_back(slot.offset, slot.parameter);
  }
  std::ranges::sort(placed, {}, [](const auto& one) { return one.first; });
  return placed;
}

void FlatParameters::MarkChanged() const {
  for (const ParameterSlot& slot : slots_)
    slot.parameter.unsafeGetTensorImpl()->bump_version();
}

}  // namespace tandem::internal
