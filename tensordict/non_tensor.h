#ifndef TANDEM_TENSORDICT_NON_TENSOR_H_
#define TANDEM_TENSORDICT_NON_TENSOR_H_

#include <ATen/core/Tensor.h>

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tandem {
namespace internal {
struct NonTensorAccess;
}  // namespace internal

// Small values that are not tensors, one for each batch element: strings,
// numbers, or any other JSON value. Immutable and cheap to copy.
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

  // The value that all elements share. These throw if the elements differ, or
  // the value has another type.
  const std::string& AsJson() const;
  std::string AsString() const;
  int64_t AsInteger() const;
  double AsNumber() const;
  bool AsBool() const;

  friend bool operator==(const NonTensor& a, const NonTensor& b);

 private:
  friend struct internal::NonTensorAccess;

  // Distinct JSON texts, at least one, and an int64 CPU tensor that picks one
  // for each element. Shape operations therefore treat it as they do any
  // tensor. Neither is ever written to.
  struct Coded {
    std::shared_ptr<const std::vector<std::string>> texts;
    at::Tensor picks;
  };

  template <typename T>
  using Widest = std::conditional_t<
      std::same_as<T, bool>, bool,
      std::conditional_t<
          std::floating_point<T>, double,
          std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>>;

  explicit NonTensor(Coded coded) : coded_(std::move(coded)) {}

  static NonTensor Of(bool value);
  static NonTensor Of(int64_t value);
  static NonTensor Of(uint64_t value);
  static NonTensor Of(double value);

  Coded coded_;
};

// The value if there is only one, and else how many.
std::ostream& operator<<(std::ostream& out, const NonTensor& values);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_NON_TENSOR_H_
