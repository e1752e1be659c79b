#ifndef TANDEM_OBJECTIVES_TARGET_NETWORK_H_
#define TANDEM_OBJECTIVES_TARGET_NETWORK_H_

#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// A copy of a module that follows it from a distance. It takes no gradients,
// and has training off. Not thread-safe.
class TargetNetwork {
 public:
  // Put `source` on its device first.
  explicit TargetNetwork(const TensorDictModule& source);

  TensorDictModule& module() const { return *module_; }

  // Moves each parameter the share `tau` of the way to the source's, and copies
  // the buffers.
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
