#include "tandem/cli/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

namespace tandem::internal {
namespace {

template <typename T>
Statistics As(const at::Tensor& flat) {
  constexpr int64_t kPart = 1 << 16;
  T least{};
  T most{};
  // NOLINTNEXTLINE(google-runtime-float): it holds any sum of doubles.
  long double sum = 0;
  bool nan = false;
  for (int64_t start = 0; start < flat.numel(); start += kPart) {
    const at::Tensor part = flat.slice(0, start, start + kPart)
                                .to(c10::CppTypeToScalarType<T>::value)
                                .contiguous();
    const std::span values(part.const_data_ptr<T>(), part.numel());
    if (start == 0) least = most = values.front();
    for (const T value : values) {
      least = std::min(least, value);
      most = std::max(most, value);
      sum += value;
      nan = nan || std::isnan(value);
    }
  }
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (nan) return {kNan, kNan, kNan};
  return {least, most, static_cast<double>(sum / flat.numel())};
}

}  // namespace

std::optional<Statistics> StatisticsOf(const at::Tensor& tensor) {
  if (tensor.numel() == 0 || tensor.is_complex()) return std::nullopt;
  const at::Tensor flat = tensor.flatten();
  if (tensor.is_floating_point()) return As<double>(flat);
  // A mapped file's bools have not been checked.
  if (tensor.scalar_type() == at::kBool)
    return As<int64_t>(flat.view(at::kByte));
  return tensor.scalar_type() == at::kUInt64 ? As<uint64_t>(flat)
                                             : As<int64_t>(flat);
}

}  // namespace tandem::internal
