// How a Pass runs an opaque step: in ATen, with a graph of its own that starts
// at copies of its inputs.

#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <torch/csrc/autograd/autograd.h>

#include <utility>
#include <vector>

#include "tandem/modules/plan/pass.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal::plan {

at::Tensor Pass::AsTensor(Slot slot, void* memory) const {
  const SlotInfo& info = plan_.slots[slot];
  return at::from_blob(memory, ReplacePrefix(info.shape, 0, batch_size_),
                       info.dtype);
}

void Pass::ForwardOpaque(size_t step, const Context& context) {
  const Signature& signature = plan_.steps[step].signature;
  batch_size_ = {rows_.count / rows_.steps};
  if (context.time == TimeMode::kSequence) batch_size_.push_back(rows_.steps);
  const at::AutoGradMode mode(trainable_ && at::GradMode::is_enabled());

  std::vector<at::Tensor>& leaves = opaque_inputs_[step];
  std::vector<at::Tensor> inputs;
  leaves.clear();
  for (const Slot slot : signature.inputs) {
    const SlotInfo& info = plan_.slots[slot];
    if (info.source == SlotInfo::Source::kBatch) {
      const at::Tensor& all = feed_->tensor(slot);
      inputs.push_back(all.flatten(0, all.dim() - std::ssize(info.shape) - 1)
                           .narrow(0, rows_.first, rows_.count)
                           .view(ReplacePrefix(info.shape, 0, batch_size_)));
      leaves.emplace_back();
      continue;
    }
    leaves.push_back(info.source == SlotInfo::Source::kOpaque
                         ? memory_[slot].output.detach()
                         : AsTensor(slot, places_[slot].value));
    if (at::GradMode::is_enabled() && (info.to_parameters || info.to_tracked))
      leaves.back().requires_grad_();
    // The module may write into it, or keep it.
    inputs.push_back(leaves.back().clone());
  }

  const std::vector<at::Tensor> outputs =
      plan_.steps[step].opaque(inputs, batch_size_, context);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Slot slot = signature.outputs[i];
    const SlotInfo& info = plan_.slots[slot];
    Memory& memory = memory_[slot];
    memory.output = outputs[i];
    memory.output_gradient.reset();
    if (!info.read_raw) continue;
    const c10::DimVector shape = ReplacePrefix(info.shape, 0, batch_size_);
    TORCH_CHECK(
        outputs[i].sizes() == at::IntArrayRef(shape) &&
            outputs[i].scalar_type() == info.dtype && IsPlain(outputs[i]),
        "the ", plan_.steps[step].general.what, " gave ", outputs[i].dtype(),
        " with the shape ", outputs[i].sizes(), ", where ", info.dtype,
        " with ", at::IntArrayRef(shape), " was expected");
    if (feed_->data(slot) != nullptr) {
      AsTensor(slot, places_[slot].value).copy_(outputs[i].detach());
    } else {
      memory.contiguous = outputs[i].detach().contiguous();
      places_[slot].value = static_cast<char*>(memory.contiguous.data_ptr());
    }
  }
}

void Pass::BackwardOpaque(size_t step, Towards towards) {
  const Signature& signature = plan_.steps[step].signature;
  std::vector<at::Tensor> roots;
  std::vector<at::Tensor> gradients;
  for (const Slot slot : signature.outputs) {
    Memory& memory = memory_[slot];
    at::Tensor sum = std::exchange(memory.output_gradient, {});
    if (places_[slot].gradient != nullptr) {
      // Autograd may keep it as a parameter's gradient.
      const at::Tensor own = AsTensor(slot, places_[slot].gradient);
      sum = sum.defined() ? sum.add(own) : own.clone();
    }
    if (!sum.defined() || !memory.output.requires_grad()) continue;
    roots.push_back(memory.output);
    gradients.push_back(sum);
  }
  if (roots.empty()) return;

  const std::vector<at::Tensor> leaves =
      std::exchange(opaque_inputs_[step], {});
  std::vector<at::Tensor> only;
  for (size_t i = 0; towards == Towards::kTracked && i < leaves.size(); ++i) {
    if (Leads(signature.inputs[i], towards)) only.push_back(leaves[i]);
  }
  torch::autograd::backward(roots, gradients, /*retain_graph=*/false,
                            /*create_graph=*/false, only);
  for (size_t i = 0; i < leaves.size(); ++i) {
    const Slot slot = signature.inputs[i];
    if (!Leads(slot, towards) || !leaves[i].grad().defined()) continue;
    const at::Tensor& found = leaves[i].grad();
    if (plan_.slots[slot].source == SlotInfo::Source::kOpaque) {
      at::Tensor& sum = memory_[slot].output_gradient;
      sum = sum.defined() ? sum.add(found) : found;
    } else {
      AsTensor(slot, gradient(slot)).add_(found);
    }
  }
}

}  // namespace tandem::internal::plan
