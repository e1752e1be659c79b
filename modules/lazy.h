// A lazy module takes its sizes from its first input: WrapLazy makes one, and
// so do Gru and Lstm without an input size. Its initial weights depend on the
// state that libtorch's global generator had when it was constructed, not on
// when that input comes.

#ifndef TANDEM_MODULES_LAZY_H_
#define TANDEM_MODULES_LAZY_H_

#include <c10/util/FunctionRef.h>

#include "tandem/base/rng.h"
#include "tandem/modules/module.h"
#include "tandem/specs/composite.h"

namespace tandem {

// Whether no lazy module in it is still waiting.
bool IsInitialized(const TensorDictModule& module);

// Gives the lazy modules in it their sizes, by a call on zeros that changes
// nothing else. Each input needs a spec in `inputs`, which may have batch dims
// and other keys, or in the module's own input_spec.
void Initialize(TensorDictModule& module, const Composite& inputs = {});

namespace internal {

// What a lazy module keeps until it is built.
class LazyStart {
 public:
  void Defer(TensorDictModule& module);

  // Calls `build`, which adds the module's parts, and brings those to the
  // device and dtype of `input`.
  void Run(TensorDictModule& module, const at::Tensor& input,
           c10::function_ref<void()> build) const;

 private:
  Rng seed_{0};
};

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_MODULES_LAZY_H_
