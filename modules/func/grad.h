// Derivatives of functions over tensors and TensorDicts. They nest in any
// order, with each other and with Vmap. Any function here may return WithAux.

#ifndef TANDEM_MODULES_FUNC_GRAD_H_
#define TANDEM_MODULES_FUNC_GRAD_H_

#include <concepts>
#include <cstddef>
#include <tuple>
#include <utility>

#include "tandem/modules/func/differentiate.h"
#include "tandem/modules/func/tree.h"

namespace tandem {

// Turns a function that returns a scalar into one that returns {gradient,
// value}. The gradient is with respect to the argument at position kFirst, and
// has its type. For several positions it is a tuple.
template <size_t kFirst = 0, size_t... kOthers, typename Function>
auto GradAndValue(Function function) {
  return [held = internal::Held<Function>{std::move(
              function)}]<typename... Arguments>(
             const Arguments&... arguments) {
    using Call = internal::CallTypes<Function, Arguments...>;
    using Point = Call::template Point<kFirst, kOthers...>;
    static_assert(std::same_as<typename Call::Value, at::Tensor>,
                  "Grad needs a function that returns a tensor, or "
                  "WithAux{tensor, anything}");
    const internal::Derivative found = Call::Pose(
        internal::Gradient, {kFirst, kOthers...}, held.function, arguments...);
    return Call::Join(
        std::pair(internal::Unpack<Point>(found.derivative),
                  internal::Unpack<at::Tensor>(found.output.value)),
        found.output.aux);
  };
}

// GradAndValue without the value.
//
//   Grad([](at::Tensor x) { return x.sin(); })(x)
//   auto [by_a, by_b] = Grad<0, 1>(loss)(a, b, data);
template <size_t kFirst = 0, size_t... kOthers, typename Function>
auto Grad(Function function) {
  return [both = GradAndValue<kFirst, kOthers...>(std::move(function))](
             const auto&... arguments) {
    auto result = both(arguments...);
    if constexpr (requires { result.aux; }) {
      return WithAux{std::move(result.value.first), std::move(result.aux)};
    } else {
      return std::move(result.first);
    }
  };
}

// Returns {value, pullback}. The pullback takes a cotangent shaped like the
// value, and gives its product with the Jacobian: shaped like the argument, or
// a tuple for several. It may be called many times.
template <typename Function, typename... Arguments>
auto Vjp(Function function, const Arguments&... arguments) {
  using Call = internal::CallTypes<Function, Arguments...>;
  using Value = Call::Value;
  const internal::Pullback pullback = Call::Pose(
      [](const internal::Problem& problem) {
        return internal::Pullback(problem);
      },
      internal::AllOf(sizeof...(arguments)), function, arguments...);
  const auto typed = [pullback](const Value& cotangent) {
    return internal::Unpack<internal::OneOrTuple<Arguments...>>(
        pullback(internal::Pack(cotangent)));
  };
  return Call::Join(
      std::pair(internal::Unpack<Value>(pullback.output().value), typed),
      pullback.output().aux);
}

// Returns {value, its derivative along the tangents}, in one forward pass. The
// tuples have an element for each of the function's arguments.
template <typename Function, typename... Arguments>
auto Jvp(Function function, const std::tuple<Arguments...>& primals,
         const std::tuple<Arguments...>& tangents) {
  using Call = internal::CallTypes<Function, Arguments...>;
  using Value = Call::Value;
  const auto solve =
      [packed = internal::Pack(tangents)](const internal::Problem& problem) {
        return internal::Directional(problem, sizeof...(Arguments) == 1
                                                  ? packed.branches()->front()
                                                  : packed);
      };
  const internal::Derivative found = std::apply(
      [&](const Arguments&... primal) {
        return Call::Pose(solve, internal::AllOf(sizeof...(primal)), function,
                          primal...);
      },
      primals);
  return Call::Join(std::pair(internal::Unpack<Value>(found.output.value),
                              internal::Unpack<Value>(found.derivative)),
                    found.output.aux);
}

// For a function of one argument.
template <typename Function, typename Argument>
auto Jvp(Function function, const Argument& primal, const Argument& tangent) {
  return Jvp(std::move(function), std::tuple<Argument>(primal),
             std::tuple<Argument>(tangent));
}

}  // namespace tandem

#endif  // TANDEM_MODULES_FUNC_GRAD_H_
