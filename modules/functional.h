// Functional calls: running a module with parameters and buffers other than its
// own, as torch.func.functional_call does.

#ifndef TANDEM_MODULES_FUNCTIONAL_H_
#define TANDEM_MODULES_FUNCTIONAL_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "tandem/modules/func/vmap.h"
#include "tandem/modules/module.h"
#include "tandem/modules/wrapper.h"

namespace tandem {
namespace internal {
struct TensorSlot;
}  // namespace internal

class FunctionalModule;

struct FunctionalOptions {
  // Takes the tensors out of the module itself instead of a clone. The module
  // and its optimiser can then no longer be used.
  bool in_place = false;
};

struct Functional {
  std::shared_ptr<FunctionalModule> module;
  TensorDict parameters;
  TensorDict buffers;
};

// Lazy modules in it are initialised first, from its input_spec. A torch::nn
// module of your own needs TANDEM_MEMBERS (members.h).
Functional MakeFunctional(const ModulePtr& module,
                          const FunctionalOptions& options = {});

// Dims count from 0, and are those of the tensors, batch dims included.
struct ModuleVmapOptions {
  MappedDim parameters = 0;
  MappedDim buffers = 0;
  // One for all in-keys, or one for each.
  std::vector<MappedDim> inputs = {kUnmapped};
  Randomness randomness = Randomness::kError;
};

// A stateless module. Each call passes its tensors, under the keys of the
// original's Parameters and Buffers, so it works inside any function transform.
// Buffers are updated in place, as a batch norm does in training.
//
// Thread-safe; calls are serialised.
class FunctionalModule final : public ModuleWrapper {
 public:
  ~FunctionalModule() override;

  // How many tensors of each kind a call takes.
  size_t parameter_count() const;
  size_t buffer_count() const;

  // Forward with these tensors. Throws unless their keys and shapes are exactly
  // the original's.
  TensorDict Call(TensorDict data, const TensorDict& parameters,
                  const TensorDict& buffers = {}, const Context& context = {});

  // Call, under Vmap.
  //
  // If some input is unmapped, and none is mapped over a batch dim, the result
  // is a new container of batch size [members, *batch] with the outputs and the
  // expanded entries of `data`. Otherwise the outputs go into `data`, with the
  // mapped dim where the inputs have it, or else after the batch dims.
  TensorDict VmapCall(TensorDict data, const TensorDict& parameters,
                      const TensorDict& buffers = {},
                      const ModuleVmapOptions& options = {},
                      const Context& context = {});

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const TensorDict& parameters,
      const TensorDict& buffers = {}, const Context& context = {});
  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context) override;

  ModulePtr ShallowCopy() const override;

 private:
  friend Functional MakeFunctional(const ModulePtr& module,
                                   const FunctionalOptions& options);

  class Substitution;

  FunctionalModule(ModulePtr inner, std::vector<internal::TensorSlot> slots);

  void DoForward(TensorDict& data, const Context& context) override;

  // The tensors of one kind, in the order of the slots.
  std::vector<at::Tensor> Ordered(const TensorDict& given,
                                  bool parameters) const;

  // Parameters come first. Between calls, each holds a retired tensor.
  std::vector<internal::TensorSlot> slots_;
  // Guards the handles.
  mutable std::recursive_mutex mutex_;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_FUNCTIONAL_H_
