// Numbers that an environment reports to the user, such as a success or a cost.
// A run shows them as info/NAME: the mean, over the episodes that ended, of the
// last value in each. No model sees them.

#ifndef TANDEM_ENVS_INFO_H_
#define TANDEM_ENVS_INFO_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string_view>

#include "tandem/modules/context.h"

namespace tandem {

// Takes what one row of an environment reports, during a step or a reset.
class Info {
 public:
  Info(const Context& context, int64_t row)
      : log_(context.info), row_(context.first_row + row) {}

  // A value that is not finite counts as none.
  void Set(std::string_view name, double value);

 private:
  internal::InfoLog* log_;
  int64_t row_;
};

// The same for all rows, each of which has one element of `values`. If that is
// on a GPU, this waits for it.
void ReportInfo(const Context& context, std::string_view name,
                const at::Tensor& values);

}  // namespace tandem

#endif  // TANDEM_ENVS_INFO_H_
