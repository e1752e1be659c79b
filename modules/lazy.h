// Lazy modules, which infer their sizes from their first input. WrapLazy makes
// one, and so do Gru and Lstm without an input size. The initial weights depend
// on the state of libtorch's global generator at construction, and not on when
// the first input arrives.

#ifndef TANDEM_MODULES_LAZY_H_
#define TANDEM_MODULES_LAZY_H_

#include <c10/util/FunctionRef.h>

#include "tandem/base/rng.h"
#include "tandem/modules/module.h"
#include "tandem/specs/composite.h"

namespace tandem {

// Whether every lazy module in it has its sizes.
bool IsInitialized(const TensorDictModule& module);

// Sizes the lazy modules in it by a forward pass on zeros, which has no other
// effect. Each input needs a spec, in the module's input_spec or in `inputs`.
// That may have batch dims and other keys.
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
