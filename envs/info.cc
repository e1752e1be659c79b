#include "tandem/envs/info.h"

#include <string_view>

#include "tandem/envs/core/info_log.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem {

void Info::Set(std::string_view name, double value) {
  if (log_ != nullptr) log_->Add({row_, value, name});
}

void ReportInfo(const Context& context, std::string_view name,
                const at::Tensor& values) {
  TORCH_CHECK(values.dim() > 0 && values.numel() == values.size(0), "the info ",
              name, " needs one number for each row, but has the shape ",
              values.sizes());
  if (context.info == nullptr) return;
  for (int64_t row = 0; const double value : internal::ToVector<double>(values))
    Info(context, row++).Set(name, value);
}

}  // namespace tandem
