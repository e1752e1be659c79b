// Whole Jacobians. The block for a value's tensor y and an argument's tensor x
// has the shape [*y.shape, *x.shape]. Blocks are arranged as the value is, with
// the arrangement of the arguments in place of each y. So between two
// TensorDicts, a block's key is that of y, then that of x. A tuple or vector
// never goes inside a TensorDict, but around it.
//
// Arguments are chosen as for Grad, and the function may return WithAux.
// Complex numbers are refused.

#ifndef TANDEM_MODULES_FUNC_JACOBIAN_H_
#define TANDEM_MODULES_FUNC_JACOBIAN_H_

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tandem/modules/func/differentiate.h"
#include "tandem/modules/func/tree.h"

namespace tandem {
namespace internal {

Derivative ReverseJacobian(const Problem& problem);
Derivative ForwardJacobian(const Problem& problem);

// `Whole` with Change<T> for each tensor and TensorDict T in it.
template <typename Whole, template <typename> typename Change>
struct Changed {
  using Type = Change<Whole>;
};
template <typename... Parts, template <typename> typename Change>
struct Changed<std::tuple<Parts...>, Change> {
  using Type = std::tuple<typename Changed<Parts, Change>::Type...>;
};
template <typename First, typename Second, template <typename> typename Change>
struct Changed<std::pair<First, Second>, Change> {
  using Type = std::pair<typename Changed<First, Change>::Type,
                         typename Changed<Second, Change>::Type>;
};
template <typename Item, template <typename> typename Change>
struct Changed<std::vector<Item>, Change> {
  using Type = std::vector<typename Changed<Item, Change>::Type>;
};

template <typename Point>
struct JacobianBy {
  template <typename>
  using Container = TensorDict;
  template <typename Value>
  using Of =
      std::conditional_t<std::same_as<Value, TensorDict>,
                         typename Changed<Point, Container>::Type, Point>;
};

template <size_t... kVaried, typename Function>
auto Jacobian(Derivative (*solve)(const Problem&), Function function) {
  return [solve,
          held = Held<Function>{std::move(function)}]<typename... Arguments>(
             const Arguments&... arguments) {
    using Call = CallTypes<Function, Arguments...>;
    using By = JacobianBy<typename Call::template Point<kVaried...>>;
    using Result = Changed<typename Call::Value, By::template Of>::Type;
    const Derivative found =
        Call::Pose(solve, {kVaried...}, held.function, arguments...);
    return Call::Join(Unpack<Result>(found.derivative), found.output.aux);
  };
}

}  // namespace internal

// In reverse mode, which suits a function with fewer outputs than inputs.
template <size_t kFirst = 0, size_t... kOthers, typename Function>
auto Jacrev(Function function) {
  return internal::Jacobian<kFirst, kOthers...>(internal::ReverseJacobian,
                                                std::move(function));
}

// In forward mode, which suits a function with fewer inputs than outputs.
template <size_t kFirst = 0, size_t... kOthers, typename Function>
auto Jacfwd(Function function) {
  return internal::Jacobian<kFirst, kOthers...>(internal::ForwardJacobian,
                                                std::move(function));
}

// The Jacobian of the Jacobian. Both are in reverse mode, which more operators
// support.
template <size_t kFirst = 0, size_t... kOthers, typename Function>
auto Hessian(Function function) {
  return Jacrev<kFirst, kOthers...>(
      Jacrev<kFirst, kOthers...>(std::move(function)));
}

}  // namespace tandem

#endif  // TANDEM_MODULES_FUNC_JACOBIAN_H_
