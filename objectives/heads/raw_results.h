// What the heads work out, as tensors.

#ifndef TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_
#define TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_

#include <initializer_list>
#include <utility>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Float32, on the CPU, and not initialised.
at::Tensor NewFloats(at::IntArrayRef shape);

// A loss's terms, in the same tensors for each batch.
class ScalarTerms {
 public:
  // The names must be the same each time.
  TensorDict Of(std::initializer_list<std::pair<const char*, double>> terms);

 private:
  TensorDict all_;
  std::vector<float*> values_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_RAW_RESULTS_H_
