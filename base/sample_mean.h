#ifndef TANDEM_BASE_SAMPLE_MEAN_H_
#define TANDEM_BASE_SAMPLE_MEAN_H_

#include <cstdint>
#include <span>

namespace tandem::internal {

// The mean of independent measurements, and how far to trust it.
struct SampleMean {
  static SampleMean Of(std::span<const double> values);

  // Half the width of Student's 95% confidence interval. NaN for fewer than two
  // values.
  double margin() const;

  int64_t count = 0;
  double mean = 0;
  // The root of the mean squared distance from `mean`.
  double deviation = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_SAMPLE_MEAN_H_
