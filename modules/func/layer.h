// libtorch's stack of function transforms, of which each thread has its own.

#ifndef TANDEM_MODULES_FUNC_LAYER_H_
#define TANDEM_MODULES_FUNC_LAYER_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/modules/func/randomness.h"

namespace tandem::internal {

// One transform, which is on the stack for as long as this lives.
class TransformLayer {
 public:
  TransformLayer(const TransformLayer&) = delete;
  TransformLayer& operator=(const TransformLayer&) = delete;
  ~TransformLayer();

  static TransformLayer Vmap(int64_t size, Randomness randomness);

  // Neither changes the mode of autograd, but each remembers it for the layers
  // outside.
  static TransformLayer Reverse();
  static TransformLayer Forward();

  int64_t level() const { return level_; }

  // For the last two kinds: a tensor as this layer sees it, and as those
  // outside do.
  at::Tensor Enter(const at::Tensor& tensor) const;
  at::Tensor Leave(const at::Tensor& tensor) const;

  // Enter, as a leaf of this layer's graph.
  at::Tensor Track(const at::Tensor& tensor) const;

 private:
  explicit TransformLayer(int64_t level) : level_(level) {}

  int64_t level_;
};

// Hides a dim, which the Vmap of this level then maps over.
at::Tensor HideDim(const at::Tensor& tensor, int64_t dim, int64_t level);

struct Revealed {
  at::Tensor tensor;
  // None if the tensor is the same for all members.
  std::optional<int64_t> dim;
};
Revealed RevealDim(const at::Tensor& tensor, int64_t level);

bool InsideTransform();

// The level of the innermost transform, if that is a Vmap.
std::optional<int64_t> InnermostVmap();

// Makes a draw from an Rng obey the Randomness of each Vmap around it. `draw`
// runs outside all transforms, and must put the dims that it is given before
// its own.
at::Tensor Drawn(
    c10::function_ref<at::Tensor(std::vector<int64_t> leading)> draw);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUNC_LAYER_H_
