#ifndef TANDEM_MODULES_WRAP_H_
#define TANDEM_MODULES_WRAP_H_

#include <functional>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tandem/modules/module.h"

namespace torch::nn {
class Module;
}  // namespace torch::nn

namespace tandem {
namespace internal {

using TensorFunction =
    std::function<std::vector<at::Tensor>(std::span<const at::Tensor>)>;

inline constexpr size_t kMaxWrappedInputs = 8;

// `function` is empty if the callable does not take that many tensors, and
// `owner` null if it is no torch::nn module.
ModulePtr WrapFunction(TensorFunction function,
                       std::shared_ptr<torch::nn::Module> owner,
                       std::vector<Key> in_keys, std::vector<Key> out_keys);

inline void AppendTensors(std::vector<at::Tensor>& all, const at::Tensor& one) {
  all.push_back(one);
}

inline void AppendTensors(std::vector<at::Tensor>& all,
                          const std::vector<at::Tensor>& some) {
  all.insert(all.end(), some.begin(), some.end());
}

template <typename... Parts>
void AppendTensors(std::vector<at::Tensor>& all,
                   const std::tuple<Parts...>& parts) {
  std::apply([&](const Parts&... part) { (AppendTensors(all, part), ...); },
             parts);
}

// Callable with just those arguments that the module's `forward` takes.
template <typename Pointer>
struct ForwardOf {
  Pointer module;

  template <typename... Inputs>
  auto operator()(const Inputs&... inputs) const
      -> decltype(module->forward(inputs...)) {
    return module->forward(inputs...);
  }
};

// Calls `callable` with `count` tensors, trying each number from that of
// kIndices upwards.
template <typename Callable, size_t... kIndices>
TensorFunction WithArity(Callable& callable, size_t count,
                         std::index_sequence<kIndices...> /*unused*/) {
  constexpr size_t kArity = sizeof...(kIndices);
  if constexpr (requires(std::span<const at::Tensor> inputs) {
                  callable(inputs[kIndices]...);
                }) {
    if (count == kArity) {
      return [callable = std::move(callable)](
                 std::span<const at::Tensor> inputs) mutable {
        std::vector<at::Tensor> outputs;
        AppendTensors(outputs, callable(inputs[kIndices]...));
        return outputs;
      };
    }
  }
  if constexpr (kArity < kMaxWrappedInputs) {
    return WithArity(callable, count, std::make_index_sequence<kArity + 1>());
  } else {
    return nullptr;
  }
}

}  // namespace internal

// Makes a TensorDictModule of a torch::nn module (its holder or a shared_ptr),
// or of any callable. That gets the tensors under `in_keys` as its arguments,
// at most 8, and returns a tensor, or a tuple or vector of them, to go under
// `out_keys`.
//
//   Wrap(torch::nn::Linear(4, 2), {"observation"}, {"logits"})
//   Wrap([](at::Tensor a, at::Tensor b) { return a + b; }, {"a", "b"}, {"c"})
template <typename Wrapped>
ModulePtr Wrap(const Wrapped& wrapped, std::vector<Key> in_keys,
               std::vector<Key> out_keys) {
  if constexpr (requires { wrapped.ptr()->named_parameters(); }) {
    return Wrap(wrapped.ptr(), std::move(in_keys), std::move(out_keys));
  } else {
    internal::TensorFunction function;
    std::shared_ptr<torch::nn::Module> owner;
    if constexpr (requires { wrapped->named_parameters(); }) {
      owner = wrapped;
      internal::ForwardOf<Wrapped> forward{wrapped};
      function = internal::WithArity(forward, in_keys.size(),
                                     std::make_index_sequence<1>());
    } else {
      std::decay_t<Wrapped> callable = wrapped;
      function = internal::WithArity(callable, in_keys.size(),
                                     std::make_index_sequence<1>());
    }
    return internal::WrapFunction(std::move(function), std::move(owner),
                                  std::move(in_keys), std::move(out_keys));
  }
}

}  // namespace tandem

#endif  // TANDEM_MODULES_WRAP_H_
