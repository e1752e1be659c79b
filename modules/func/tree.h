// What function transforms take and give: tensors, TensorDicts, and tuples,
// pairs and vectors of those.

#ifndef TANDEM_MODULES_FUNC_TREE_H_
#define TANDEM_MODULES_FUNC_TREE_H_

#include <ATen/core/Tensor.h>

#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// A function that is differentiated may return this. Only `value` is
// differentiated, and the transform then returns WithAux{its usual result,
// aux}.
template <typename Value, typename Aux>
struct WithAux {
  Value value;
  Aux aux;
};

template <typename Value, typename Aux>
WithAux(Value, Aux) -> WithAux<Value, Aux>;

namespace internal {

struct Tree;
using Trees = std::vector<Tree>;
using Tensors = std::vector<at::Tensor>;

// Any of those without its type. It holds no lazy stack.
struct Tree {
  // Each is null if the tree is of another kind.
  const Trees* branches() const { return std::get_if<Trees>(&held); }
  const at::Tensor* tensor() const { return std::get_if<at::Tensor>(&held); }
  const TensorDict* container() const { return std::get_if<TensorDict>(&held); }

  std::variant<Trees, at::Tensor, TensorDict> held;
};

// The next four pass over undefined tensors, and agree on the order of the
// others.

Tensors LeavesOf(const Tree& tree);
Tree MapLeaves(const Tree& tree, TensorDict::LeafFunction function);
Tree WithLeaves(const Tree& model, const Tensors& leaves);

// The leaves of `given` in the order of those of `model`. Throws, calling it
// `what`, unless keys and shapes agree.
Tensors LeavesLike(const Tree& model, const Tree& given, const char* what);

template <typename T>
struct Packing {
  static_assert(
      sizeof(T) == 0,
      "a transformed function takes and returns tensors, TensorDicts, and "
      "tuples, pairs and vectors of them; capture anything else");
};

template <typename T>
Tree Pack(const T& value) {
  return Packing<T>::Pack(value);
}

template <typename T>
T Unpack(const Tree& tree) {
  return Packing<T>::Unpack(tree);
}

template <>
struct Packing<at::Tensor> {
  static Tree Pack(const at::Tensor& tensor) { return {tensor}; }
  static at::Tensor Unpack(const Tree& tree) {
    return std::get<at::Tensor>(tree.held);
  }
};

template <>
struct Packing<TensorDict> {
  static Tree Pack(const TensorDict& data);
  static TensorDict Unpack(const Tree& tree) {
    return std::get<TensorDict>(tree.held);
  }
};

template <typename T>
struct Packing<std::vector<T>> {
  static Tree Pack(const std::vector<T>& items) {
    Trees branches;
    for (const T& item : items) branches.push_back(internal::Pack(item));
    return {std::move(branches)};
  }
  static std::vector<T> Unpack(const Tree& tree) {
    std::vector<T> items;
    for (const Tree& branch : std::get<Trees>(tree.held))
      items.push_back(internal::Unpack<T>(branch));
    return items;
  }
};

template <typename Whole, typename... Parts>
Whole UnpackParts(const Trees& branches) {
  // Braces make the parts be read from left to right.
  auto next = branches.begin();
  return Whole{Unpack<Parts>(*next++)...};
}

template <typename... Parts>
struct Packing<std::tuple<Parts...>> {
  static Tree Pack(const std::tuple<Parts...>& whole) {
    return std::apply(
        [](const Parts&... part) {
          return Tree{Trees{internal::Pack(part)...}};
        },
        whole);
  }
  static std::tuple<Parts...> Unpack(const Tree& tree) {
    return UnpackParts<std::tuple<Parts...>, Parts...>(
        std::get<Trees>(tree.held));
  }
};

template <typename Whole, typename First, typename Second>
struct PackingOfTwo {
  static Tree Pack(const Whole& whole) {
    const auto& [first, second] = whole;
    return {Trees{internal::Pack(first), internal::Pack(second)}};
  }
  static Whole Unpack(const Tree& tree) {
    return UnpackParts<Whole, First, Second>(std::get<Trees>(tree.held));
  }
};

template <typename First, typename Second>
struct Packing<std::pair<First, Second>>
    : PackingOfTwo<std::pair<First, Second>, First, Second> {};

template <typename Value, typename Aux>
struct Packing<WithAux<Value, Aux>>
    : PackingOfTwo<WithAux<Value, Aux>, Value, Aux> {};

// Lets a const closure call a function that is not const, such as a torch::nn
// module.
template <typename Function>
struct Held {
  mutable Function function;
};

template <typename Function, typename... Arguments>
using ResultOf =
    std::remove_cvref_t<std::invoke_result_t<Function&, Arguments&...>>;

template <typename... Arguments, typename Function>
ResultOf<Function, Arguments...> CallUnpacked(Function& function,
                                              const Trees& arguments) {
  auto unpacked =
      UnpackParts<std::tuple<Arguments...>, Arguments...>(arguments);
  return std::apply(function, unpacked);
}

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_MODULES_FUNC_TREE_H_
