// Calling a module with parameters and buffers other than its own.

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
struct Slot;
}  // namespace internal

class FunctionalModule;

struct FunctionalOptions {
  // Takes the tensors out of the module itself, which then cannot be called any
  // more, instead of out of a clone. Its optimiser is of no further use either.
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

// A module without tensors, which gets them with each call, under the keys that
// the original's Parameters and Buffers had. So it can be used inside any
// function transform. Buffers are updated in place, as a batch norm does in
// training.
//
// Calls from several threads are safe, and take turns.
class FunctionalModule final : public ModuleWrapper {
 public:
  ~FunctionalModule() override;

  // How many tensors of each kind a call takes.
  size_t parameter_count() const;
  size_t buffer_count() const;

  // As Forward. Throws unless the keys and shapes are exactly those wanted.
  TensorDict Call(TensorDict data, const TensorDict& parameters,
                  const TensorDict& buffers = {}, const Context& context = {});

  // Call, under Vmap.
  //
  // If some input is shared, and none is mapped over a batch dim, the result is
  // a new container of batch size [members, *batch] that has the outputs, and
  // the entries of `data` expanded. Otherwise the outputs go into `data`, with
  // the members' dim where the inputs have it, or else after the batch dims.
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

  FunctionalModule(ModulePtr inner, std::vector<internal::Slot> slots);

  void DoForward(TensorDict& data, const Context& context) override;

  // The tensors of one kind, in the order of the slots.
  std::vector<at::Tensor> Ordered(const TensorDict& given,
                                  bool parameters) const;

  // Parameters come first. Between calls, each holds a retired tensor.
  std::vector<internal::Slot> slots_;
  // Guards the handles.
  mutable std::recursive_mutex mutex_;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_FUNCTIONAL_H_
