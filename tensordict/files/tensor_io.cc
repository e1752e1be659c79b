#include "tandem/tensordict/files/tensor_io.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "tandem/base/memory.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {

void AppendTensor(const at::Tensor& tensor, const File& file) {
  constexpr size_t kMaxBuffer = size_t{32} << 20;
  const bool ready = tensor.is_cpu() && tensor.is_contiguous() &&
                     !tensor.is_conj() && !tensor.is_neg();
  if (!ready && tensor.nbytes() > kMaxBuffer) {
    int64_t dim = 0;
    while (tensor.size(dim) == 1) ++dim;
    for (const at::Tensor& half : tensor.detach().chunk(2, dim))
      AppendTensor(half, file);
    return;
  }
  const at::Tensor host = ready
                              ? tensor
                              : at::empty(tensor.sizes(), tensor.scalar_type())
                                    .copy_(tensor.detach());
  file.Append(BytesOf(host));
}

at::Tensor TensorReader::Read(const File& file, int64_t offset,
                              at::IntArrayRef shape, at::ScalarType dtype) {
  const int64_t bytes = StoredBytes(shape, dtype);
  if (offset > file.size() || bytes > file.size() - offset) {
    file.Fail(
        absl::StatusCode::kDataLoss,
        c10::str("it is cut short: ", DtypeName(dtype), " ", shape, " takes ",
                 bytes, " bytes, and it has ", file.size() - offset));
  }
  if (bytes == 0) return at::empty(shape, dtype);
  const auto alignment =
      static_cast<int64_t>(c10::elementSize(c10::toRealValueType(dtype)));
  TORCH_CHECK(offset % alignment == 0, "a tensor of ", DtypeName(dtype),
              " cannot start at byte ", offset);
  if (access_ != Access::kCopy) {
    const at::Tensor& whole = Mapped(file);
    return at::from_blob(
        whole.data_ptr<uint8_t>() + offset, shape, [whole](void*) {}, dtype);
  }

  if (bytes > PhysicalMemory() - copied_) {
    file.Fail(absl::StatusCode::kResourceExhausted,
              c10::str("its ", bytes >> 20,
                       " MiB do not fit this machine's memory beside the rest; "
                       "LoadMapped needs none"));
  }
  copied_ += bytes;
  at::Tensor tensor = at::empty(shape, dtype);
  file.Read(offset, std::span(static_cast<char*>(tensor.data_ptr()), bytes));
  Blaming(file, [&] { CheckBools(tensor); });
  return tensor;
}

const at::Tensor& TensorReader::Mapped(const File& file) {
  if (file.path() == mapped_path_) return mapped_;
  // Without MAP_NORESERVE, the kernel refuses a private mapping larger than its
  // memory.
  const int64_t size = file.size();
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     writes() ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE,
                     file.descriptor(), 0);
  if (bytes == MAP_FAILED) FailWithErrno("map", file.path());
  mapped_ = at::from_blob(
      bytes, {size}, [size](void* start) { munmap(start, size); }, at::kByte);
  mapped_path_ = file.path();
  return mapped_;
}

}  // namespace tandem::internal
