#ifndef TANDEM_MODULES_FUSED_FUSED_NODE_H_
#define TANDEM_MODULES_FUSED_FUSED_NODE_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <vector>

namespace tandem::internal {

// What kernels have computed from some sources, as one node of the autograd
// graph.
struct FusedNode {
  using Tensors = std::vector<at::Tensor>;

  std::string name;
  // The input, and then the parameters.
  Tensors sources;
  // For `backward`. It may be the output, detached, or undefined.
  at::Tensor kept;
  // Gives each source's gradient, but the input's only if that is wanted.
  std::function<Tensors(const Tensors& sources, const at::Tensor& kept,
                        const at::Tensor& gradient, bool of_input)>
      backward;
  // The same output op by op, for gradients that will be differentiated in
  // turn.
  std::function<at::Tensor(const Tensors& sources)> in_aten;
};

bool NeedsHistory(const FusedNode::Tensors& sources);
void SetHistory(const at::Tensor& output, FusedNode node);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUSED_FUSED_NODE_H_
