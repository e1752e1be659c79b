#ifndef TANDEM_OBJECTIVES_CORE_FLAT_PARAMETERS_H_
#define TANDEM_OBJECTIVES_CORE_FLAT_PARAMETERS_H_

#include <ATen/core/Tensor.h>

#include <utility>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Moves parameters into one buffer, and their gradients into another, so that
// one call can step or all-reduce them all. Each starts at a multiple of 64
// bytes, and the gaps hold zeros. The modules that own the parameters go on
// working as before.
//
// On a device, parameters that fill one storage between them stay together as
// they are, at the start of a storage. cuDNN needs that of a torch::nn::LSTM's.
class FlatParameters {
 public:
  // Takes the tensors that require a gradient, each once. They must share a
  // dtype and a device.
  explicit FlatParameters(const TensorDict& parameters);

  // Throws if a parameter has left the buffer, as when its module is moved to
  // another device.
  const at::Tensor& Values() const;

  // Takes in any gradient that was replaced or unset since the last call.
  const at::Tensor& Gradients();

  void ZeroGradients() { Gradients().zero_(); }

  // Views of a buffer like these two, under the parameters' keys.
  TensorDict ByKey(const at::Tensor& flat) const;

  // The parameters, each with its offset in the buffers, in the order of those.
  std::vector<std::pair<int64_t, at::Tensor>> ByOffset() const;

  // Tells autograd that the buffer was written, so that a stale graph fails
  // instead of misleading.
  void MarkChanged() const;

 private:
  struct ParameterSlot {
    Key key;
    at::Tensor parameter;
    int64_t offset = 0;
    c10::Storage storage;  // The parameter's.
    at::Tensor gradient;   // Within gradients_.

    at::Tensor PartOf(const at::Tensor& flat) const;
  };

  // The slots that lie together.
  std::vector<std::vector<ParameterSlot*>> Blocks();

  std::vector<ParameterSlot> slots_;
  at::Tensor values_;
  at::Tensor gradients_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_FLAT_PARAMETERS_H_
