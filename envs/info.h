// Metrics that an environment reports, such as a success or a cost, like
// Gymnasium's `info`. A run logs info/NAME: the mean, over finished episodes,
// of each one's last value. Models do not see them.

#ifndef TANDEM_ENVS_INFO_H_
#define TANDEM_ENVS_INFO_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string_view>

#include "tandem/modules/context.h"

namespace tandem {

// Reports for one row of an environment, during a step or a reset.
class Info {
 public:
  Info(const Context& context, int64_t row)
      : log_(context.info), row_(context.first_row + row) {}

  // A value that is not finite is ignored.
  void Set(std::string_view name, double value);

 private:
  internal::InfoLog* log_;
  int64_t row_;
};

// Reports for all rows, with one element of `values` for each. If `values` is
// on a GPU, this synchronises.
void ReportInfo(const Context& context, std::string_view name,
                const at::Tensor& values);

}  // namespace tandem

#endif  // TANDEM_ENVS_INFO_H_
