// When a tensor's memory may be used directly, without libtorch's dispatcher.

#ifndef TANDEM_TENSORDICT_LAYOUT_PLAIN_TENSOR_H_
#define TANDEM_TENSORDICT_LAYOUT_PLAIN_TENSOR_H_

#include <ATen/core/Tensor.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <cstddef>
#include <string_view>

namespace tandem::internal {

// On the CPU, strided, and wrapped in nothing.
inline bool IsPlain(const at::Tensor& tensor) {
  constexpr c10::DispatchKeySet kPlain(
      {c10::DispatchKey::CPU, c10::DispatchKey::AutogradCPU,
       c10::DispatchKey::ADInplaceOrView, c10::DispatchKey::AutocastCPU});
  return kPlain.isSupersetOf(tensor.key_set()) &&
         !tensor._fw_grad(/*level=*/0).defined();
}

// Plain, contiguous, and of this type.
template <typename T>
bool IsDense(const at::Tensor& tensor) {
  return tensor.scalar_type() == c10::CppTypeToScalarType<T>::value &&
         IsPlain(tensor) && tensor.is_contiguous();
}

// The memory of a contiguous tensor on the CPU.
inline std::string_view BytesOf(const at::Tensor& tensor) {
  return {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()};
}

// Function transforms, tracing and autocast have to see each operator.
inline bool DispatchIsPlain() {
  const c10::impl::LocalDispatchKeySet local =
      c10::impl::tls_local_dispatch_key_set();
  return c10::default_included_set.isSupersetOf(local.included_) &&
         local.excluded_.has(c10::DispatchKey::AutocastCPU);
}

// Whether memcpy copies it as well as an operator would, and faster. Larger
// tensors gain more from libtorch's threads.
inline bool SuitsMemcpy(const at::Tensor& tensor) {
  constexpr size_t kMaxBytes = size_t{128} << 10;
  return IsPlain(tensor) && !tensor.requires_grad() && tensor.is_contiguous() &&
         tensor.numel() > 0 && tensor.nbytes() <= kMaxBytes;
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_PLAIN_TENSOR_H_
