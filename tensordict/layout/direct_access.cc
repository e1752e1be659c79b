#include "tandem/tensordict/layout/direct_access.h"

#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/VariableTypeUtils.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {

bool AllowsDirectAccess(const at::Tensor& tensor) {
  const c10::AutogradState& state = c10::AutogradState::get_tls_state();
  return IsPlain(tensor) && DispatchIsPlain() && !tensor.requires_grad() &&
         !tensor.is_inference() && !state.get_inference_mode() &&
         !state.get_view_replay_enabled();
}

at::Tensor DirectView(const at::Tensor& base, at::IntArrayRef sizes,
                      at::IntArrayRef strides, int64_t offset) {
  using torch::autograd::CreationMeta;
  // A view that has a function of its own to replay it needs one for each
  // further step.
  const auto* meta = torch::autograd::impl::get_view_autograd_meta(base);
  if (meta != nullptr &&
      (!meta->shared_view_info() || meta->get_backward_view().has_view_fn())) {
    return base.as_strided(sizes, strides, offset);
  }
  const at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(
      c10::TensorImpl::VIEW, c10::Storage(base.storage()), base.key_set(),
      base.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
  return torch::autograd::as_view(
      base, view, /*is_bw_differentiable=*/true,
      /*is_fw_differentiable=*/true, nullptr, nullptr,
      at::GradMode::is_enabled() ? CreationMeta::DEFAULT
                                 : CreationMeta::NO_GRAD_MODE);
}

}  // namespace tandem::internal
