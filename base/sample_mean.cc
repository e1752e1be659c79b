#include "tandem/base/sample_mean.h"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace tandem::internal {
namespace {

// The 97.5% point, to four decimals. Boost.Math has it, but would be one more
// library for those who bring their own.
double StudentQuantile(int64_t freedom) {
  constexpr std::array kFirst = {12.7062, 4.3027, 3.1824, 2.7764,
                                 2.5706,  2.4469, 2.3646};
  if (freedom <= std::ssize(kFirst)) return kFirst.at(freedom - 1);
  // The Cornish-Fisher expansion in 1 / freedom, round the normal's point.
  const double x = 1 / static_cast<double>(freedom);
  return 1.959964 +
         x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

}  // namespace

SampleMean SampleMean::Of(std::span<const double> values) {
  const auto size = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / size;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - mean, 2);
  return {std::ssize(values), mean, std::sqrt(squares / size)};
}

double SampleMean::margin() const {
  if (count < 2) return std::numeric_limits<double>::quiet_NaN();
  return StudentQuantile(count - 1) * deviation / std::sqrt(count - 1);
}

}  // namespace tandem::internal
