// The parameters and buffers of a module, wherever in it they are.

#ifndef TANDEM_MODULES_CORE_MODULE_TENSORS_H_
#define TANDEM_MODULES_CORE_MODULE_TENSORS_H_

#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/module.h"

namespace tandem::internal {

// One tensor, under the first of its keys.
struct TensorSlot {
  Key key;
  at::Tensor tensor;
  bool is_parameter;
  // Every known place that holds it. They last until the module gains a part.
  std::vector<at::Tensor*> handles;
};

// With a slot for each key, and without handles.
std::vector<TensorSlot> TensorsByKey(const TensorDictModule& module);

// With each tensor once.
std::vector<TensorSlot> SlotsOf(TensorDictModule& module);

// Makes any use of a tensor that has been replaced throw `complaint`, through
// whatever handle is left. It keeps its shape, dtype and device.
void Retire(const at::Tensor& tensor, const std::string& complaint);

// Calls `visit` with the module, and then with all those inside it.
template <typename Module, typename Visit>
void ForEachModule(Module& module, const Visit& visit) {
  visit(module);
  for (const auto& [name, inner] : PartsOf(module).modules)
    ForEachModule<Module>(*inner, visit);
}

// Turns training off, and at the end of the scope gives each layer the mode
// that it had.
class ScopedEvaluation {
 public:
  explicit ScopedEvaluation(TensorDictModule& module);
  ScopedEvaluation(const ScopedEvaluation&) = delete;
  ScopedEvaluation& operator=(const ScopedEvaluation&) = delete;
  ~ScopedEvaluation();

 private:
  std::vector<std::pair<TensorDictModule*, bool>> modules_;
  std::vector<std::pair<NetworkPtr, bool>> networks_;
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_MODULE_TENSORS_H_
