// Wrap makes a TensorDictModule of a torch::nn module or a callable:
//
//   Wrap(torch::nn::Linear(4, 2), {"observation"}, {"logits"})
//   Wrap([](at::Tensor a, at::Tensor b) { return a + b; }, {"a", "b"}, {"c"})

#ifndef TANDEM_MODULES_WRAP_H_
#define TANDEM_MODULES_WRAP_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tandem/modules/members.h"
#include "tandem/modules/module.h"

namespace tandem {
namespace internal {

// Something wrapped, without its type.
struct Callee {
  // Gets `network`, or a clone of it. Empty if it does not take as many tensors
  // as there are in-keys.
  std::function<std::vector<at::Tensor>(torch::nn::Module*,
                                        std::span<const at::Tensor>)>
      function;
  // Null for a plain callable.
  NetworkPtr network;
};

inline constexpr size_t kMaxWrappedInputs = 8;

ModulePtr WrapCallee(Callee callee, std::vector<Key> in_keys,
                     std::vector<Key> out_keys, const ModuleOptions& options);
ModulePtr WrapFactory(std::function<Callee(const TensorDict&)> factory,
                      std::vector<Key> in_keys, std::vector<Key> out_keys,
                      const ModuleOptions& options);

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
template <typename Layer>
struct ForwardOf {
  using States = std::optional<std::tuple<at::Tensor, at::Tensor>>;

  template <typename... Inputs>
  auto operator()(torch::nn::Module* network, const Inputs&... inputs) const
      -> decltype(std::declval<Layer&>().forward(inputs...)) {
    return static_cast<Layer*>(network)->forward(inputs...);
  }

  // An LSTM takes its two states as one argument.
  auto operator()(torch::nn::Module* network, const at::Tensor& input,
                  const at::Tensor& hidden, const at::Tensor& cell) const
    requires requires(Layer& layer) {
      layer.forward(input, {std::tuple(hidden, cell)});
      &Layer::forward;
    }
  {
    return static_cast<Layer*>(network)->forward(
        input,
        hidden.defined() || cell.defined() ? States({hidden, cell}) : States());
  }
};

// Calls `callable` with `count` tensors, trying each number from that of
// kIndices upwards.
template <typename Callable, size_t... kIndices>
decltype(Callee::function) WithArity(
    const Callable& callable, size_t count,
    std::index_sequence<kIndices...> /*unused*/) {
  constexpr size_t kArity = sizeof...(kIndices);
  if constexpr (requires(Callable& own, torch::nn::Module* network,
                         std::span<const at::Tensor> inputs) {
                  own(network, inputs[kIndices]...);
                }) {
    if (count == kArity) {
      return [own = callable](torch::nn::Module* network,
                              std::span<const at::Tensor> inputs) mutable {
        std::vector<at::Tensor> outputs;
        AppendTensors(outputs, own(network, inputs[kIndices]...));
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

// A plain callable, in the form that WithArity takes.
template <typename Callable>
struct WithoutNetwork {
  template <typename... Inputs>
  std::invoke_result_t<Callable&, const Inputs&...> operator()(
      torch::nn::Module* /*network*/, const Inputs&... inputs) {
    return callable(inputs...);
  }

  Callable callable;
};

template <typename Wrapped>
Callee CalleeOf(const Wrapped& wrapped, size_t inputs) {
  constexpr std::make_index_sequence<1> kOne;
  if constexpr (requires { wrapped.ptr()->named_parameters(); }) {
    return CalleeOf(wrapped.ptr(), inputs);
  } else if constexpr (requires { wrapped->named_parameters(); }) {
    TORCH_CHECK(wrapped != nullptr, "cannot wrap a null module");
    return {
        WithArity(ForwardOf<typename Wrapped::element_type>(), inputs, kOne),
        wrapped};
  } else {
    return {
        WithArity(WithoutNetwork<std::decay_t<Wrapped>>{wrapped}, inputs, kOne),
        nullptr};
  }
}

}  // namespace internal

// `wrapped` is a torch::nn module (its holder or a shared_ptr), or any
// callable. It gets the tensors under `in_keys` as its arguments, at most 8,
// and returns a tensor, or a tuple or vector of tensors, for `out_keys`.
// Tensors that a callable captures are not parameters, and are neither moved
// nor cloned.
template <typename Wrapped>
ModulePtr Wrap(const Wrapped& wrapped, std::vector<Key> in_keys,
               std::vector<Key> out_keys, const ModuleOptions& options = {}) {
  internal::Callee callee = internal::CalleeOf(wrapped, in_keys.size());
  return internal::WrapCallee(std::move(callee), std::move(in_keys),
                              std::move(out_keys), options);
}

// Wraps what `factory` makes from the first container that the module gets; see
// lazy.h. The layer is then moved to the first input's device, and to its dtype
// if that is floating-point.
//
//   WrapLazy([](const TensorDict& in) {
//     return torch::nn::Linear(in["x"].size(-1), 2);
//   }, {"x"}, {"y"})
template <typename Factory>
ModulePtr WrapLazy(Factory factory, std::vector<Key> in_keys,
                   std::vector<Key> out_keys,
                   const ModuleOptions& options = {}) {
  auto make = [factory = std::move(factory),
               inputs = in_keys.size()](const TensorDict& first) {
    return internal::CalleeOf(factory(first), inputs);
  };
  return internal::WrapFactory(std::move(make), std::move(in_keys),
                               std::move(out_keys), options);
}

}  // namespace tandem

#endif  // TANDEM_MODULES_WRAP_H_
