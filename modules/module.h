// TensorDictModule: the base class of policies, critics and their layers.
//
// Most programs make modules with Wrap (wrap.h), combine them with Sequential
// (sequential.h), and call Forward.

#ifndef TANDEM_MODULES_MODULE_H_
#define TANDEM_MODULES_MODULE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/context.h"
#include "tandem/modules/core/module_parts.h"
#include "tandem/modules/distributions.h"
#include "tandem/modules/members.h"
#include "tandem/specs/composite.h"
#include "tandem/tensordict/key.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class TensorDictModule;
using ModulePtr = std::shared_ptr<TensorDictModule>;

// A module's specs describe one batch element. A composite with batch dims,
// such as an environment's, is reduced to one row, so all its rows must be
// equal.
struct ModuleOptions {
  // The output spec: a leaf if there is one output, or a composite with some or
  // all of the out-keys.
  Composite::Value spec = kNoSpec;
  // Projects each output into its spec, as Spec::Project does.
  bool safe = false;
  // In-keys that may be absent. The module then gets an undefined tensor.
  std::vector<Key> optional_keys;
  // As `spec`, for the in-keys. It is informative, and not enforced.
  Composite::Value input_spec = kNoSpec;
  // The recurrent state: the module reads each key, and writes it under "next".
  Composite state_spec;
};

namespace internal {

inline ModuleParts& PartsOf(TensorDictModule& module);
inline const ModuleParts& PartsOf(const TensorDictModule& module);

// Whether the run's precision applies to it: it holds torch::nn layers itself.
bool ComputesInBfloat16(const TensorDictModule& module);

// Does the work of time step t in buffers that were chosen beforehand.
using StepFunction = std::function<void(int64_t t, const Context& context)>;

}  // namespace internal

// A computation that reads some keys of a TensorDict and writes others. Wrap
// (wrap.h) makes one of any torch::nn module or callable; derive from this
// class for one that needs the context.
//
// Thread safety is that of a torch::nn module.
class TensorDictModule {
 public:
  TensorDictModule& operator=(const TensorDictModule&) = delete;
  virtual ~TensorDictModule() = default;

  const std::vector<Key>& in_keys() const { return in_keys_; }
  const std::vector<Key>& out_keys() const { return out_keys_; }
  const std::vector<Key>& optional_keys() const { return parts_.optional_keys; }

  // Writes the outputs into `data`, and returns it.
  TensorDict Forward(TensorDict data, const Context& context = {});

  // Writes them into `output` instead, and returns that.
  TensorDict ForwardInto(const TensorDict& input, TensorDict output,
                         const Context& context = {});

  // Like Forward, but samples each output that has a spec from that spec.
  TensorDict Random(TensorDict data, const Context& context = {}) const;

  // The distribution that a policy's Forward would sample the action from. It
  // writes intermediate outputs into `data`, and leaves the action there
  // unchanged. With several samplers it is the last one's; PpoLoss and the
  // other losses use the joint distribution. A module that is no policy throws.
  virtual std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context);

  // These include all nested modules. The input and output specs have every
  // in-key and out-key, with kNoSpec where the spec is unknown. state_spec
  // throws if two modules use the same state key.
  Composite input_spec() const;
  Composite output_spec() const;
  Composite state_spec() const;

  // Replaces ModuleOptions::spec.
  void SetSpec(const Composite::Value& spec);
  bool safe() const;

  // The module's tensors, not copies, in containers without batch dims. A
  // shared tensor appears once. These throw while a lazy layer is
  // uninitialised.
  TensorDict Parameters() const;
  TensorDict Buffers() const;

  // The device of the first parameter, or else the CPU.
  at::Device device() const;

  // These convert parameters, gradients, buffers and specs in place. A change
  // of dtype skips integers and discrete specs.
  void To(at::Device device);
  void To(at::ScalarType dtype);

  // As torch::nn's train and eval, for dropout and batch norm.
  void SetTraining(bool training);
  bool training() const { return parts_.training; }

  // A deep copy that preserves weight sharing. No other thread may use this
  // module or libtorch's global generator during the call.
  [[nodiscard]] ModulePtr Clone() const;

  // The name that is printed; by default the class's.
  virtual std::string name() const;

  // To support Clone, override this with a call of the copy constructor. Clone
  // then replaces the tensors and submodules.
  virtual ModulePtr ShallowCopy() const;

 protected:
  // Throws if either list is empty, or the options do not fit them.
  TensorDictModule(std::vector<Key> in_keys, std::vector<Key> out_keys,
                   const ModuleOptions& options = {});
  TensorDictModule(const TensorDictModule&) = default;

  // Register tensors and submodules in the constructor, submodules in the order
  // in which they run. Keep no handle to them, since Clone and functional calls
  // replace them: fetch them on each call with tensor, network and module.
  void AddParameter(const Key& key, const at::Tensor& value);
  void AddBuffer(const Key& key, const at::Tensor& value);
  void AddNetwork(std::string name, std::shared_ptr<torch::nn::Module> network);
  void AddModule(std::string name, ModulePtr module);
  const at::Tensor& tensor(const Key& key) const;
  torch::nn::Module& network(size_t i) const {
    return *parts_.networks.at(i).second;
  }
  TensorDictModule& module(size_t i) const {
    return *parts_.modules.at(i).second;
  }

  // The tensor under an in-key; undefined if that is optional and absent.
  at::Tensor Input(const TensorDict& data, const Key& key) const;

 private:
  friend internal::ModuleParts& internal::PartsOf(TensorDictModule& module);
  friend const internal::ModuleParts& internal::PartsOf(
      const TensorDictModule& module);

  // Must set every out-key.
  virtual void DoForward(TensorDict& data, const Context& context) = 0;

  std::vector<Key> in_keys_;
  std::vector<Key> out_keys_;
  internal::ModuleParts parts_;
};

// Prints the name, device and keys of the module and of its submodules.
std::ostream& operator<<(std::ostream& out, const TensorDictModule& module);

namespace internal {

inline ModuleParts& PartsOf(TensorDictModule& module) { return module.parts_; }
inline const ModuleParts& PartsOf(const TensorDictModule& module) {
  return module.parts_;
}

}  // namespace internal

}  // namespace tandem

#endif  // TANDEM_MODULES_MODULE_H_
