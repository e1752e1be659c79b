#include "tandem/modules/func/jacobian.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/eye.h>
#include <c10/util/FunctionRef.h>

#include <utility>
#include <vector>

#include "tandem/modules/func/vmap.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

Tensors RealLeaves(const Tree& tree) {
  Tensors leaves = LeavesOf(tree);
  for (const at::Tensor& leaf : leaves) {
    TORCH_CHECK(!leaf.is_complex(),
                "a Jacobian needs real arguments and values, not ",
                leaf.dtype());
  }
  return leaves;
}

// Where each tensor's elements start among those of all, and then their number.
std::vector<int64_t> Starts(const Tensors& tensors) {
  std::vector<int64_t> starts = {0};
  for (const at::Tensor& tensor : tensors)
    starts.push_back(starts.back() + tensor.numel());
  return starts;
}

// The leaves of what `linear` makes of each unit vector in the space of
// `model`, stacked along a new first dim.
Tensors OnBasis(const Tree& model,
                c10::function_ref<Tree(const Tree&)> linear) {
  const Tensors leaves = RealLeaves(model);
  TORCH_CHECK(!leaves.empty(),
              "a Jacobian needs at least one tensor in its argument and one in "
              "its value");
  const std::vector<int64_t> starts = Starts(leaves);
  Tensors basis;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const at::Tensor rows =
        at::constant_pad_nd(at::eye(leaves[i].numel(), leaves[i].options()),
                            {0, 0, starts[i], starts.back() - starts[i + 1]});
    basis.push_back(
        rows.view(ReplacePrefix(leaves[i].sizes(), 0, {starts.back()})));
  }
  // The Jacobian of a random function is that of one draw.
  return Vmap(
      [&](const Tensors& unit) {
        return LeavesOf(linear(WithLeaves(model, unit)));
      },
      {.randomness = Randomness::kSame})(basis);
}

// Arranges the blocks as jacobian.h says.
class Arranger {
 public:
  // Gets positions among the leaves of the value and of the point, and gives
  // that block with any shape.
  using Block = c10::function_ref<at::Tensor(size_t y, size_t x)>;

  Arranger(const Tree& point, Block block) : point_(point), block_(block) {}

  Tree Arrange(const Tree& value) {
    if (const Trees* branches = value.branches()) {
      Trees arranged;
      for (const Tree& branch : *branches) arranged.push_back(Arrange(branch));
      return {std::move(arranged)};
    }
    TORCH_CHECK(value.tensor() == nullptr || value.tensor()->defined(),
                "an undefined tensor has no Jacobian");
    size_t x = 0;
    Tree arranged = Against(value, point_, x);
    y_ += LeavesOf(value).size();
    return arranged;
  }

 private:
  // `value` has no branches. `x` counts the leaves of the point that are done.
  Tree Against(const Tree& value, const Tree& part, size_t& x) const {
    if (const Trees* branches = part.branches()) {
      Trees arranged;
      for (const Tree& branch : *branches)
        arranged.push_back(Against(value, branch, x));
      return {std::move(arranged)};
    }
    const size_t first = std::exchange(x, x + LeavesOf(part).size());
    if (value.tensor() != nullptr)
      return Row(y_, value.tensor()->sizes(), part, first);
    TensorDict rows(value.container()->batch_size());
    size_t y = y_;
    for (const auto& [key, tensor] : value.container()->Leaves()) {
      const Tree row = Row(y++, tensor.sizes(), part, first);
      rows.Set(key, row.tensor() != nullptr ? TensorDict::Value(*row.tensor())
                                            : *row.container());
    }
    return {rows};
  }

  Tree Row(size_t y, at::IntArrayRef shape, const Tree& part, size_t x) const {
    const auto block = [&](const at::Tensor& leaf) {
      return block_(y, x++).reshape(ReplacePrefix(leaf.sizes(), 0, shape));
    };
    const TensorDict* data = part.container();
    if (data == nullptr) return MapLeaves(part, block);
    TensorDict row(ReplacePrefix(data->batch_size(), 0, shape));
    for (const auto& [key, leaf] : data->Leaves()) row.Set(key, block(leaf));
    return {row};
  }

  const Tree& point_;
  Block block_;
  size_t y_ = 0;
};

}  // namespace

Derivative ReverseJacobian(const Problem& problem) {
  const Tree point = problem.Point();
  RealLeaves(point);
  const Pullback pullback(problem);
  const Tree& value = pullback.output().value;
  const Tensors columns = OnBasis(value, pullback);
  const std::vector<int64_t> starts = Starts(LeavesOf(value));
  const auto block = [&](size_t y, size_t x) {
    return columns[x].slice(0, starts[y], starts[y + 1]);
  };
  return {.output = pullback.output(),
          .derivative = Arranger(point, block).Arrange(value)};
}

Derivative ForwardJacobian(const Problem& problem) {
  const Tree point = problem.Point();
  // It depends on no tangent, so it can leave the Vmap as it is.
  Output output;
  const Tensors rows = OnBasis(point, [&](const Tree& tangent) {
    Derivative found = Directional(problem, tangent);
    output = std::move(found.output);
    return found.derivative;
  });
  RealLeaves(output.value);
  const std::vector<int64_t> starts = Starts(LeavesOf(point));
  const auto block = [&](size_t y, size_t x) {
    return rows[y].slice(0, starts[x], starts[x + 1]).movedim(0, -1);
  };
  return {.output = output,
          .derivative = Arranger(point, block).Arrange(output.value)};
}

}  // namespace tandem::internal
