// Arithmetic and comparison on every tensor of a TensorDict. The other operand
// is a number, a container with the same keys, or a tensor that broadcasts to
// the batch size and applies to whole elements. The batch sizes of two
// containers broadcast together. Apply serves for all other functions.
//
// Non-tensor entries are kept, but == and != between containers compare them.

#ifndef TANDEM_TENSORDICT_ARITHMETIC_H_
#define TANDEM_TENSORDICT_ARITHMETIC_H_

#include <ATen/core/Tensor.h>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>

#include "tandem/tensordict/tensordict.h"

namespace tandem {
namespace internal {

struct Operand {
  // NOLINTBEGIN(*-explicit-constructor)
  Operand(TensorDict data) : held(std::move(data)) {}
  Operand(at::Tensor tensor) : held(std::move(tensor)) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Operand(T number) : held(at::Scalar(number)) {}
  // NOLINTEND(*-explicit-constructor)

  std::variant<TensorDict, at::Tensor, at::Scalar> held;
};

enum class Operation : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAnd,
  kOr
};

// At least one operand is a container.
TensorDict Calculate(Operation operation, const Operand& a, const Operand& b);

template <typename A, typename B>
concept Operands =
    (std::same_as<A, TensorDict> || std::same_as<B, TensorDict>) &&
    std::convertible_to<A, Operand> && std::convertible_to<B, Operand>;

}  // namespace internal

#define TANDEM_INTERNAL_OPERATOR(symbol, operation)                   \
  template <typename A, typename B>                                   \
    requires internal::Operands<A, B>                                 \
  TensorDict operator symbol(const A& a, const B& b) {                \
    return internal::Calculate(internal::Operation::operation, a, b); \
  }

TANDEM_INTERNAL_OPERATOR(+, kAdd)
TANDEM_INTERNAL_OPERATOR(-, kSubtract)
TANDEM_INTERNAL_OPERATOR(*, kMultiply)
TANDEM_INTERNAL_OPERATOR(/, kDivide)
TANDEM_INTERNAL_OPERATOR(==, kEqual)
TANDEM_INTERNAL_OPERATOR(!=, kNotEqual)
TANDEM_INTERNAL_OPERATOR(<, kLess)
TANDEM_INTERNAL_OPERATOR(<=, kLessOrEqual)
TANDEM_INTERNAL_OPERATOR(>, kGreater)
TANDEM_INTERNAL_OPERATOR(>=, kGreaterOrEqual)
TANDEM_INTERNAL_OPERATOR(&, kAnd)
TANDEM_INTERNAL_OPERATOR(|, kOr)

#undef TANDEM_INTERNAL_OPERATOR

TensorDict operator-(const TensorDict& data);
TensorDict operator~(const TensorDict& data);

// These write into the tensors.
TensorDict& operator+=(TensorDict& data, const internal::Operand& other);
TensorDict& operator-=(TensorDict& data, const internal::Operand& other);
TensorDict& operator*=(TensorDict& data, const internal::Operand& other);
TensorDict& operator/=(TensorDict& data, const internal::Operand& other);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_ARITHMETIC_H_
