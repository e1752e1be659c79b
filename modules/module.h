#ifndef TANDEM_MODULES_MODULE_H_
#define TANDEM_MODULES_MODULE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "tandem/modules/context.h"
#include "tandem/modules/distributions.h"
#include "tandem/tensordict/key.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Does the work of time step t in buffers that were chosen beforehand.
using StepFunction = std::function<void(int64_t t, const Context& context)>;

// A computation that reads some keys of a TensorDict and writes others. Wrap
// (wrap.h) makes one of any torch::nn module or callable; derive from this
// class for one that needs the context.
//
// Thread safety is that of a torch::nn module.
class TensorDictModule {
 public:
  TensorDictModule(const TensorDictModule&) = delete;
  TensorDictModule& operator=(const TensorDictModule&) = delete;
  virtual ~TensorDictModule() = default;

  const std::vector<Key>& in_keys() const { return in_keys_; }
  const std::vector<Key>& out_keys() const { return out_keys_; }

  // Writes the outputs into `data`, and returns it.
  TensorDict Forward(TensorDict data, const Context& context = {});

  // For a policy: the distribution that Forward would draw the action from.
  // Intermediate outputs are written into `data`, but its action is left alone.
  // Other modules throw.
  virtual std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context);

  // The module's own tensors, not copies, in containers without batch dims.
  virtual TensorDict Parameters() const { return {}; }
  virtual TensorDict Buffers() const { return {}; }

  // Moves parameters and buffers.
  virtual void To(at::Device device);

  // For collectors: does Forward, without gradients, on one step of `steps`.
  // That has the batch size [time, environments] and already holds every input
  // and output. Steps run in order from 0, and weights may change only before
  // step 0. The module must outlive the result.
  //
  // The default serves any module. Override it only to save time.
  virtual StepFunction Bind(const TensorDict& steps);

 protected:
  // Throws if either list is empty.
  TensorDictModule(std::vector<Key> in_keys, std::vector<Key> out_keys);

 private:
  // Must set every out-key.
  virtual void DoForward(TensorDict& data, const Context& context) = 0;

  std::vector<Key> in_keys_;
  std::vector<Key> out_keys_;
};

using ModulePtr = std::shared_ptr<TensorDictModule>;

}  // namespace tandem

#endif  // TANDEM_MODULES_MODULE_H_
