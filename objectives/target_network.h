#ifndef TANDEM_OBJECTIVES_TARGET_NETWORK_H_
#define TANDEM_OBJECTIVES_TARGET_NETWORK_H_

#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// A slowly updated copy of a module, for TD targets. It has no gradients, and
// is in evaluation mode. Not thread-safe.
class TargetNetwork {
 public:
  // Put `source` on its device first.
  explicit TargetNetwork(const TensorDictModule& source);

  TensorDictModule& module() const { return *module_; }

  // Polyak averaging: target += tau * (source - target). Buffers are copied.
  void SoftUpdate(double tau);
  void HardUpdate() { SoftUpdate(1); }

 private:
  struct Pair {
    at::Tensor own;
    at::Tensor source;
    bool is_parameter;
  };

  ModulePtr module_;
  std::vector<Pair> pairs_;
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_TARGET_NETWORK_H_
