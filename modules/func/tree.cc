#include "tandem/modules/func/tree.h"

#include <utility>

#include "tandem/tensordict/join.h"

namespace tandem::internal {
namespace {

void AddLeaves(const Tree& tree, Tensors& leaves) {
  if (const Trees* branches = tree.branches()) {
    for (const Tree& branch : *branches) AddLeaves(branch, leaves);
  } else if (const TensorDict* data = tree.container()) {
    for (const auto& [key, tensor] : data->Leaves()) leaves.push_back(tensor);
  } else if (tree.tensor()->defined()) {
    leaves.push_back(*tree.tensor());
  }
}

void AddLeavesLike(const Tree& model, const Tree& given, const char* what,
                   Tensors& leaves) {
  const auto add = [&](const at::Tensor& expected, const at::Tensor& found,
                       const auto&... place) {
    TORCH_CHECK(
        found.defined() && found.sizes() == expected.sizes(), "the ", what,
        place..., " must have the shape ", expected.sizes(), ", but ",
        found.defined() ? c10::str("has ", found.sizes()) : "is missing");
    leaves.push_back(found);
  };
  if (const Trees* branches = model.branches()) {
    const auto& others = std::get<Trees>(given.held);
    TORCH_CHECK(others.size() == branches->size(), "the ", what, " must have ",
                branches->size(), " parts, not ", others.size());
    for (size_t i = 0; i < others.size(); ++i)
      AddLeavesLike((*branches)[i], others[i], what, leaves);
  } else if (const TensorDict* data = model.container()) {
    const auto& other = std::get<TensorDict>(given.held);
    for (const auto& [key, tensor] : data->Leaves())
      add(tensor, other.Get(key, at::Tensor()), " of ", key);
    for (const auto& [key, tensor] : other.Leaves()) {
      TORCH_CHECK(data->Contains(key), "the ", what, " has the unknown key ",
                  key);
    }
  } else if (model.tensor()->defined()) {
    add(*model.tensor(), std::get<at::Tensor>(given.held));
  }
}

}  // namespace

Tensors LeavesOf(const Tree& tree) {
  Tensors leaves;
  AddLeaves(tree, leaves);
  return leaves;
}

Tree MapLeaves(const Tree& tree, TensorDict::LeafFunction function) {
  if (const TensorDict* data = tree.container()) return {data->Apply(function)};
  if (const at::Tensor* tensor = tree.tensor())
    return {tensor->defined() ? function(*tensor) : *tensor};
  Trees branches;
  for (const Tree& branch : *tree.branches())
    branches.push_back(MapLeaves(branch, function));
  return {std::move(branches)};
}

Tree WithLeaves(const Tree& model, const Tensors& leaves) {
  size_t next = 0;
  return MapLeaves(
      model, [&](const at::Tensor& /*old*/) { return leaves.at(next++); });
}

Tensors LeavesLike(const Tree& model, const Tree& given, const char* what) {
  Tensors leaves;
  AddLeavesLike(model, given, what, leaves);
  return leaves;
}

Tree Packing<TensorDict>::Pack(const TensorDict& data) {
  return {Densify(data)};
}

}  // namespace tandem::internal
