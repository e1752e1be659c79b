// Copies by memcpy, for tensors that are plain (plain_tensor.h). For small
// tensors and short rows they are several times as fast as libtorch's
// operators. Autograd sees none of them.

#ifndef TANDEM_TENSORDICT_LAYOUT_DIRECT_COPY_H_
#define TANDEM_TENSORDICT_LAYOUT_DIRECT_COPY_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

namespace tandem::internal {

// As index_select along dim 0, for a contiguous tensor. `rows` are not checked.
at::Tensor DirectRows(const at::Tensor& tensor, std::span<const int64_t> rows);
// The same, into a contiguous tensor of the right shape and dtype.
void DirectRows(const at::Tensor& tensor, std::span<const int64_t> rows,
                const at::Tensor& picked);

// Whether CopyOut takes it and beats libtorch: it is small and contiguous, or
// has short rows and would be contiguous with its first two dims swapped, as a
// collector's results would.
bool SuitsCopyOut(const at::Tensor& tensor);

// Writes the elements in row-major order, and returns the end of them.
char* CopyOut(const at::Tensor& tensor, char* to);

// As to.copy_(from), for any two tensors that do not overlap.
void CopyInto(const at::Tensor& to, const at::Tensor& from);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_DIRECT_COPY_H_
