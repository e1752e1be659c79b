#include "tandem/tensordict/layout/direct_copy.h"

#include <ATen/EmptyTensor.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

// Calls `task` with the size, as a constant if it is a usual one, for which
// memcpy is then a single move.
template <size_t kSize, size_t... kOthers, typename Task>
void WithSize(size_t size, Task task) {
  if (size == kSize) {
    task(std::integral_constant<size_t, kSize>());
  } else if constexpr (sizeof...(kOthers) > 0) {
    WithSize<kOthers...>(size, task);
  } else {
    task(size);
  }
}

template <typename Task>
void WithUsualSize(size_t size, Task task) {
  WithSize<1, 4, 8, 12, 16>(size, task);
}

template <typename Size>
void Gather(const char* from, std::span<const int64_t> rows, Size size,
            char* to) {
  // Or each row's miss in the cache would be waited for before the next is
  // asked for.
  constexpr size_t kAhead = 24;
  const auto ask = [&](size_t i) {
    __builtin_prefetch(from + rows[i] * size);
    if (size > 16) {
      __builtin_prefetch(from + rows[i] * size +
                         std::min<size_t>(size - 1, 64));
    }
  };
  for (size_t i = 0; i < std::min(kAhead, rows.size()); ++i) ask(i);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + kAhead < rows.size()) ask(i + kAhead);
    std::memcpy(to + i * size, from + rows[i] * size, size);
  }
}

// to[i][j] = from[j][i], where `to` is [outer, inner].
template <typename Size>
void Swap(const char* from, size_t outer, size_t inner, Size size, char* to) {
  // Few enough rows of `from` that they never evict each other from the cache,
  // and few enough of `to` that they stay there until they are full.
  constexpr size_t kInner = 8;
  constexpr size_t kOuter = 64;
  for (size_t top = 0; top < outer; top += kOuter) {
    const size_t bottom = std::min(top + kOuter, outer);
    size_t left = 0;
    for (; left + kInner <= inner; left += kInner) {
      for (size_t i = top; i < bottom; ++i) {
#pragma GCC unroll 8
        for (size_t j = left; j < left + kInner; ++j) {
          std::memcpy(to + (i * inner + j) * size,
                      from + (j * outer + i) * size, size);
        }
      }
    }
    for (size_t j = left; j < inner; ++j) {
      for (size_t i = top; i < bottom; ++i) {
        std::memcpy(to + (i * inner + j) * size, from + (j * outer + i) * size,
                    size);
      }
    }
  }
}

bool IsSwapped(const at::Tensor& tensor) {
  if (tensor.dim() < 2 || tensor.numel() == 0) return false;
  int64_t stride = 1;
  for (int64_t place = tensor.dim() - 1; place >= 0; --place) {
    const int64_t dim = place < 2 ? 1 - place : place;
    if (tensor.size(dim) > 1 && tensor.stride(dim) != stride) return false;
    stride *= tensor.size(dim);
  }
  return true;
}

size_t CellBytes(const at::Tensor& tensor) {
  return tensor.nbytes() / (tensor.size(0) * tensor.size(1));
}

}  // namespace

at::Tensor DirectRows(const at::Tensor& tensor, std::span<const int64_t> rows) {
  at::Tensor picked = at::detail::empty_cpu(
      ReplacePrefix(tensor.sizes(), 1, {std::ssize(rows)}),
      tensor.scalar_type());
  DirectRows(tensor, rows, picked);
  return picked;
}

void DirectRows(const at::Tensor& tensor, std::span<const int64_t> rows,
                const at::Tensor& picked) {
  if (picked.numel() == 0) return;
  WithUsualSize(picked.nbytes() / rows.size(), [&](auto size) {
    Gather(static_cast<const char*>(tensor.const_data_ptr()), rows, size,
           static_cast<char*>(picked.mutable_data_ptr()));
  });
}

bool SuitsCopyOut(const at::Tensor& tensor) {
  constexpr size_t kMaxCellBytes = 1024;
  return SuitsMemcpy(tensor) || (IsPlain(tensor) && !tensor.requires_grad() &&
                                 !tensor.is_contiguous() && IsSwapped(tensor) &&
                                 CellBytes(tensor) <= kMaxCellBytes);
}

char* CopyOut(const at::Tensor& tensor, char* to) {
  const auto* from = static_cast<const char*>(tensor.const_data_ptr());
  if (tensor.is_contiguous()) return std::copy_n(from, tensor.nbytes(), to);
  WithUsualSize(CellBytes(tensor), [&](auto size) {
    Swap(from, tensor.size(0), tensor.size(1), size, to);
  });
  return to + tensor.nbytes();
}

void CopyInto(const at::Tensor& to, const at::Tensor& from) {
  const bool tracked = at::GradMode::is_enabled() && to.requires_grad();
  if (tracked || !DispatchIsPlain() || !IsPlain(to) || to.is_inference() ||
      !to.is_contiguous() || to.dtype() != from.dtype() ||
      to.sizes() != from.sizes() || !SuitsCopyOut(from)) {
    to.copy_(from);
    return;
  }
  CopyOut(from, static_cast<char*>(to.mutable_data_ptr()));
  to.unsafeGetTensorImpl()->bump_version();
}

}  // namespace tandem::internal
