#ifndef TANDEM_MODULES_WRAPPER_H_
#define TANDEM_MODULES_WRAPPER_H_

#include <memory>
#include <vector>

#include "tandem/modules/module.h"

namespace tandem {

// Behaves as the module inside it: it has the same keys, specs and safety, and
// the same tensors under the same keys. Derive from it and override what should
// differ, usually DoForward. What that writes is projected too, if the inner
// module is safe.
class ModuleWrapper : public TensorDictModule {
 public:
  // It may read and write more keys than `inner`.
  explicit ModuleWrapper(ModulePtr inner,
                         const std::vector<Key>& more_in_keys = {},
                         const std::vector<Key>& more_out_keys = {});

  TensorDictModule& inner() const { return module(0); }

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context) override;
  ModulePtr ShallowCopy() const override;

 private:
  void DoForward(TensorDict& data, const Context& context) override;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_WRAPPER_H_
