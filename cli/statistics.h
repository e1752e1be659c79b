#ifndef TANDEM_CLI_STATISTICS_H_
#define TANDEM_CLI_STATISTICS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <variant>

namespace tandem::internal {

// Exact for integers and bools.
using Number = std::variant<int64_t, uint64_t, double>;

struct Statistics {
  Number min;
  Number max;
  double mean;
};

// Nothing for a tensor that is empty or complex. Any NaN makes all three NaN.
// Reads a part at a time, so it needs little memory beside a mapped file.
std::optional<Statistics> StatisticsOf(const at::Tensor& tensor);

}  // namespace tandem::internal

#endif  // TANDEM_CLI_STATISTICS_H_
