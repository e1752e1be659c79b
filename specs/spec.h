#ifndef TANDEM_SPECS_SPEC_H_
#define TANDEM_SPECS_SPEC_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "tandem/base/rng.h"

namespace tandem {

class Spec;

// Values from `low` to `high`, both included, for integer dtypes too. A bound
// may be infinite. `options` gives dtype and device; the defaults are float32
// and the CPU.
Spec Bounded(double low, double high, at::IntArrayRef shape,
             at::TensorOptions options = {});

// With a bound for each element. Shape, dtype and device are those of the
// bounds.
Spec Bounded(const at::Tensor& low, const at::Tensor& high);

// Any value but NaN.
Spec Unbounded(at::IntArrayRef shape, at::TensorOptions options = {});

// An index from 0 to `categories` - 1, by default an int64. Flags are
// Categorical(2, {1}, at::kBool).
Spec Categorical(int64_t categories, at::IntArrayRef shape = {},
                 at::TensorOptions options = {});

// What one tensor may be: its shape, dtype, device and domain. An immutable
// value, cheap to copy.
class Spec {
 public:
  enum class Kind : uint8_t { kBounded, kUnbounded, kCategorical };

  Kind kind() const { return kind_; }
  at::IntArrayRef shape() const { return low_.sizes(); }
  at::ScalarType dtype() const { return low_.scalar_type(); }
  at::Device device() const { return device_; }

  // The least and the greatest member, as new tensors.
  at::Tensor low() const;
  at::Tensor high() const;

  // Throws unless this is categorical.
  int64_t categories() const;

  // A member: uniform between finite bounds, and normal towards infinite ones.
  at::Tensor Rand(Rng& rng) const;

  // All zeros, whether or not that is a member.
  at::Tensor Zero() const;

  // Whether dtype, device and domain fit, and the shape ends with the spec's.
  bool Contains(const at::Tensor& value) const;

  // The nearest member, taking NaN for 0. Gradients flow through the elements
  // that were inside.
  at::Tensor Project(const at::Tensor& value) const;

  [[nodiscard]] Spec To(at::Device device) const;
  [[nodiscard]] Spec To(at::ScalarType dtype) const;

  // To a shape that this one broadcasts to.
  [[nodiscard]] Spec Expand(at::IntArrayRef shape) const;

  friend bool operator==(const Spec& a, const Spec& b);
  friend std::ostream& operator<<(std::ostream& out, const Spec& spec);

 private:
  friend Spec Bounded(double low, double high, at::IntArrayRef shape,
                      at::TensorOptions options);
  friend Spec Bounded(const at::Tensor& low, const at::Tensor& high);
  friend Spec Unbounded(at::IntArrayRef shape, at::TensorOptions options);
  friend Spec Categorical(int64_t categories, at::IntArrayRef shape,
                          at::TensorOptions options);

  Spec(Kind kind, at::Tensor low, at::Tensor high, at::Device device);
  Spec(Kind kind, double low, double high, at::IntArrayRef shape,
       at::TensorOptions options);

  Kind kind_;
  // Every kind is an interval. The bounds are on the CPU, expanded to the shape
  // without copying.
  at::Tensor low_;
  at::Tensor high_;
  at::Device device_;
};

}  // namespace tandem

#endif  // TANDEM_SPECS_SPEC_H_
