#include "tandem/specs/bounds.h"

#include <cstdint>
#include <limits>
#include <utility>

#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

template <typename T>
std::pair<int64_t, int64_t> LimitsOf() {
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

std::pair<int64_t, int64_t> IntegerLimits(at::ScalarType dtype) {
  switch (dtype) {
    case at::kBool:
      return LimitsOf<bool>();
    case at::kByte:
      return LimitsOf<uint8_t>();
    case at::kChar:
      return LimitsOf<int8_t>();
    case at::kShort:
      return LimitsOf<int16_t>();
    case at::kInt:
      return LimitsOf<int32_t>();
    case at::kLong:
      return LimitsOf<int64_t>();
    default:
      TORCH_CHECK(false, "a spec cannot have the dtype ", DtypeName(dtype));
  }
}

}  // namespace

void CheckSpecDtype(at::ScalarType dtype) {
  if (!at::isFloatingType(dtype) || c10::elementSize(dtype) == 1)
    IntegerLimits(dtype);
}

at::Tensor AsBound(const at::Tensor& bound, at::ScalarType dtype, bool is_low) {
  if (at::isFloatingType(dtype)) return bound.to(dtype);
  const auto [least, most] = IntegerLimits(dtype);
  if (!bound.is_floating_point()) {
    const at::Tensor wide = bound.to(at::kLong);
    TORCH_CHECK(wide.ge(least).logical_and(wide.le(most)).all().item<bool>(),
                "a bound does not fit ", DtypeName(dtype));
    return bound.to(dtype);
  }
  TORCH_CHECK(!bound.isnan().any().item<bool>(), "a bound is NaN");
  const at::Tensor finite =
      (is_low ? bound.ceil() : bound.floor()).masked_fill(bound.isinf(), 0);
  TORCH_CHECK(finite.abs().lt(0x1p63).all().item<bool>(),
              "a bound does not fit ", DtypeName(dtype));
  return AsBound(finite.to(at::kLong)
                     .masked_fill(bound.isneginf(), least)
                     .masked_fill(bound.isposinf(), most),
                 dtype, is_low);
}

at::Tensor Compact(const at::Tensor& tensor) {
  at::Tensor compact = tensor;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.size(dim) > 1 &&
        (tensor.stride(dim) == 0 || tensor.numel() == 0)) {
      compact = compact.narrow(dim, 0, 1);
    }
  }
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (compact.size(dim) > 1 &&
        compact.equal(compact.narrow(dim, 0, 1).expand_as(compact))) {
      compact = compact.narrow(dim, 0, 1);
    }
  }
  return compact;
}

}  // namespace tandem::internal
