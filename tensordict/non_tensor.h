#ifndef TANDEM_TENSORDICT_NON_TENSOR_H_
#define TANDEM_TENSORDICT_NON_TENSOR_H_

#include <ATen/core/Tensor.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {
namespace internal {

// Distinct JSON texts, at least one, and an int64 CPU tensor that picks one for
// each element. Shape operations therefore treat it as they do any tensor.
// Neither is ever written to.
struct CodedValues {
  std::shared_ptr<const std::vector<std::string>> texts;
  at::Tensor picks;
};

}  // namespace internal

// Small values that are no tensors, one for each batch element: strings,
// numbers, or anything else that JSON holds. Immutable and cheap to copy.
//
//   data.Set("task", NonTensor("lift"));  // The same for the whole batch.
//   Index(data, {3}).GetNonTensor("task").AsString();
class NonTensor {
 public:
  // These throw for text that is not UTF-8, and for NaN and infinity.
  explicit NonTensor(std::string_view text);
  template <typename T>
    requires std::is_arithmetic_v<T>
  explicit NonTensor(T number)
      : NonTensor(Of(static_cast<Widest<T>>(number))) {}

  // At most 64 MiB, nested at most 32 deep.
  static NonTensor FromJson(std::string_view json);

  // Single values in row-major order.
  static NonTensor FromItems(const std::vector<NonTensor>& items,
                             at::IntArrayRef shape);

  // Empty for a single value.
  at::IntArrayRef shape() const { return coded_.picks.sizes(); }
  std::vector<NonTensor> Items() const;

  // Whether all elements are the same.
  bool IsUniform() const;

  // That one value. They throw if elements differ, or it is of another type.
  const std::string& AsJson() const;
  std::string AsString() const;
  int64_t AsInteger() const;
  double AsNumber() const;
  bool AsBool() const;

  friend bool operator==(const NonTensor& a, const NonTensor& b);

  // For Tandem's own use.
  explicit NonTensor(internal::CodedValues coded) : coded_(std::move(coded)) {}
  const internal::CodedValues& coded() const { return coded_; }

 private:
  template <typename T>
  using Widest = std::conditional_t<
      std::same_as<T, bool>, bool,
      std::conditional_t<
          std::floating_point<T>, double,
          std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>;

  static NonTensor Of(bool value);
  static NonTensor Of(int64_t value);
  static NonTensor Of(uint64_t value);
  static NonTensor Of(double value);

  internal::CodedValues coded_;
};

// The value if there is only one, and else how many.
std::ostream& operator<<(std::ostream& out, const NonTensor& values);

namespace internal {

// Applies an operation on tensors, such as at::stack, to values. `function`
// gets a tensor for each part, and may only rearrange their elements.
NonTensor Combine(std::span<const NonTensor> parts,
                  const std::function<at::Tensor(at::TensorList)>& function);

// As Combine for one part, which must give this shape. It costs nothing if
// there is only one value.
NonTensor Rearranged(
    const NonTensor& values, at::IntArrayRef shape,
    const std::function<at::Tensor(const at::Tensor&)>& function);

// Repeats each value along the dims that `shape` has after those of `values`.
NonTensor SpreadOver(const NonTensor& values, at::IntArrayRef shape);

// A bool tensor, by broadcasting.
at::Tensor EqualElements(const NonTensor& a, const NonTensor& b);

// From texts that may repeat, and picks that are checked.
NonTensor FromTexts(const std::vector<std::string>& texts,
                    const at::Tensor& picks);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_TENSORDICT_NON_TENSOR_H_
