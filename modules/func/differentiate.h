// The two modes of differentiation, on trees, and what gives their results
// types again.

#ifndef TANDEM_MODULES_FUNC_DIFFERENTIATE_H_
#define TANDEM_MODULES_FUNC_DIFFERENTIATE_H_

#include <c10/util/FunctionRef.h>

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tandem/modules/func/tree.h"

namespace tandem::internal {

struct Output {
  Tree value;
  Tree aux;
};

// A function at a point, and the positions of the arguments that vary.
struct Problem {
  c10::function_ref<Output(const Trees&)> function;
  Trees arguments;
  std::vector<size_t> varied;

  // The one argument that varies, or a branch for each. Throws unless all their
  // tensors can be differentiated.
  Tree Point() const;
};

struct Derivative {
  Output output;
  Tree derivative;
};

// Of a scalar function, and shaped like the Point.
Derivative Gradient(const Problem& problem);

// Along `tangent`, which is shaped like the Point, and shaped like the value.
Derivative Directional(const Problem& problem, const Tree& tangent);

// A function's graph at a point. Copies share it.
class Pullback {
 public:
  explicit Pullback(const Problem& problem);

  const Output& output() const { return output_; }

  // From a cotangent shaped like the value to one shaped like the Point.
  Tree operator()(const Tree& cotangent) const;

 private:
  Output output_;
  Tree point_;
  // Both belong to a layer that has ended, and still lead to its graph.
  Tensors inputs_;
  Tensors values_;
};

// How a function's result divides into an Output, and how the aux rejoins a
// transform's result.
template <typename Result>
struct Outputs {
  using Value = Result;
  static Output Pack(const Result& result) {
    return {.value = internal::Pack(result), .aux = {}};
  }
  template <typename T>
  static T Join(T result, const Tree& /*aux*/) {
    return result;
  }
};

template <typename V, typename Aux>
struct Outputs<WithAux<V, Aux>> {
  using Value = V;
  static Output Pack(const WithAux<V, Aux>& result) {
    return {.value = internal::Pack(result.value),
            .aux = internal::Pack(result.aux)};
  }
  template <typename T>
  static WithAux<T, Aux> Join(T result, const Tree& aux) {
    return {std::move(result), Unpack<Aux>(aux)};
  }
};

template <typename... Types>
using OneOrTuple =
    std::conditional_t<sizeof...(Types) == 1,
                       std::tuple_element_t<0, std::tuple<Types...>>,
                       std::tuple<Types...>>;

// The types of one call.
template <typename Function, typename... Arguments>
struct CallTypes : Outputs<ResultOf<Function, Arguments...>> {
  template <size_t... kVaried>
  using Point =
      OneOrTuple<std::tuple_element_t<kVaried, std::tuple<Arguments...>>...>;

  // Calls `solve` with the Problem.
  template <typename Solve>
  static auto Pose(const Solve& solve, const std::vector<size_t>& varied,
                   Function& function, const Arguments&... arguments) {
    const auto packed = [&](const Trees& trees) {
      return CallTypes::Pack(CallUnpacked<Arguments...>(function, trees));
    };
    return solve(Problem{.function = packed,
                         .arguments = {internal::Pack(arguments)...},
                         .varied = varied});
  }
};

inline std::vector<size_t> AllOf(size_t count) {
  std::vector<size_t> all(count);
  for (size_t i = 0; i < count; ++i) all[i] = i;
  return all;
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_FUNC_DIFFERENTIATE_H_
