#include "tandem/tensordict/encoding/stored_form.h"

#include <c10/util/safe_numerics.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "tandem/base/text.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {

void CheckLimit(size_t count, size_t limit, const char* what) {
  TORCH_CHECK(count <= limit, "what is stored may have at most ", limit, " ",
              what, ", not ", count);
}

uint8_t StoredDtypeOf(std::string_view name, const at::Tensor& tensor) {
  TORCH_CHECK(!tensor.is_meta() && !tensor.is_nested(), "cannot store ",
              Quoted(name), ": it is a ", tensor.is_meta() ? "meta" : "nested",
              " tensor");
  const auto* dtype = std::ranges::find(kStoredDtypes, tensor.scalar_type());
  TORCH_CHECK(dtype != kStoredDtypes.end() && tensor.layout() == at::kStrided,
              "cannot store ", Quoted(name), ": it is a ", tensor.layout(),
              " tensor of ", DtypeName(tensor.scalar_type()));
  StoredBytes(tensor.sizes(), *dtype);
  return static_cast<uint8_t>(dtype - kStoredDtypes.begin());
}

at::ScalarType DtypeNamed(std::string_view name) {
  const auto* dtype = std::ranges::find(kStoredDtypes, name, DtypeName);
  TORCH_CHECK(dtype != kStoredDtypes.end(), "the dtype ", Quoted(name),
              " is not supported");
  return *dtype;
}

int64_t StoredBytes(at::IntArrayRef shape, at::ScalarType dtype) {
  CheckLimit(shape.size(), kMaxDims, "dims");
  // Strides must fit even if there are no elements.
  auto bytes = static_cast<int64_t>(c10::elementSize(dtype));
  for (const int64_t size : shape) {
    TORCH_CHECK(size >= 0 && !c10::mul_overflows(
                                 bytes, std::max<int64_t>(size, 1), &bytes),
                "the shape ", shape, " is impossible");
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

void CheckBools(const at::Tensor& tensor) {
  if (tensor.scalar_type() != at::kBool) return;
  const std::span bytes(static_cast<const uint8_t*>(tensor.const_data_ptr()),
                        tensor.nbytes());
  TORCH_CHECK(
      std::ranges::all_of(bytes, [](uint8_t byte) { return byte <= 1; }),
      "a bool is neither 0 nor 1");
}

}  // namespace tandem::internal
