#ifndef TANDEM_MODULES_PLAN_STOCK_H_
#define TANDEM_MODULES_PLAN_STOCK_H_

#include <cstdint>

#include "tandem/modules/module.h"

namespace tandem::internal {

// Those of Tandem's own modules whose work it can also do on plain memory.
enum class Stock : uint8_t {
  kOther,
  kSequential,
  kMlp,
  kConcatenate,
  kCategorical,
  kNormal,
  kTanhNormal,
  kLearnedScale,
  kSplitLocScale,
  kDueling,
  kGreedy,
};

inline ModulePtr AsStock(Stock kind, ModulePtr module) {
  PartsOf(*module).stock = kind;
  return module;
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_STOCK_H_
