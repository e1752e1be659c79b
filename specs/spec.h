#ifndef TANDEM_SPECS_SPEC_H_
#define TANDEM_SPECS_SPEC_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <iosfwd>

#include "tandem/base/rng.h"

namespace tandem {
namespace internal {
struct SpecAccess;
}  // namespace internal

// Describes one tensor: its shape, dtype, device and domain. A tensor that
// satisfies a spec is a member of it. Immutable and cheap to copy. The
// functions below make one, and spec_ops.h indexes and stacks them.
class Spec {
 public:
  enum class Kind : uint8_t {
    kBounded,
    kUnbounded,
    kCategorical,
    kMultiCategorical,
    kOneHot,
    kBinary
  };

  Kind kind() const { return parts_.kind; }
  bool is_discrete() const {
    return kind() != Kind::kBounded && kind() != Kind::kUnbounded;
  }
  at::IntArrayRef shape() const { return parts_.low.sizes(); }
  at::ScalarType dtype() const { return parts_.low.scalar_type(); }
  at::Device device() const { return parts_.device; }

  // Each element's least and greatest value, whatever the mask, as new tensors.
  at::Tensor low() const;
  at::Tensor high() const;

  // The number of categories of a discrete spec; the largest, if its elements
  // differ.
  int64_t categories() const;

  // The same spec with only those categories that a bool `mask` allows, which
  // must be at least one for each element. It broadcasts to:
  //
  //   Categorical, Binary  [*shape, categories]
  //   OneHot               [*shape]
  //   MultiCategorical     [*batch, sum of categories]
  //
  // An undefined mask allows all again.
  [[nodiscard]] Spec WithMask(const at::Tensor& mask) const;

  // Undefined without a mask. A MultiCategorical's is [*shape, categories],
  // padded with false.
  at::Tensor mask() const;

  // A member of shape [*batch, *shape]: uniform between finite bounds and among
  // allowed categories, and normal towards infinite bounds.
  at::Tensor Rand(Rng& rng, at::IntArrayRef batch = {}) const;

  // All zeros, whether or not that is a member.
  at::Tensor Zero(at::IntArrayRef batch = {}) const;

  // Whether dtype, device and domain fit, and the shape ends with the spec's.
  bool Contains(const at::Tensor& value) const;

  // The nearest member (the first, in a tie), with NaN taken as 0. For a OneHot
  // that is the argmax among the allowed elements. Gradients flow through the
  // elements that are unchanged.
  at::Tensor Project(const at::Tensor& value) const;

  [[nodiscard]] Spec To(at::Device device) const;
  [[nodiscard]] Spec To(at::ScalarType dtype) const;

  // To a shape that this one broadcasts to.
  [[nodiscard]] Spec Expand(at::IntArrayRef shape) const;

  // Changes nothing, since a leaf always has a device.
  const Spec& ClearDevice() const { return *this; }

  friend bool operator==(const Spec& a, const Spec& b);

 private:
  friend struct internal::SpecAccess;

  // Every kind is an interval for each element, and a discrete one holds only
  // its integers. The tensors are on the CPU, and expanded to their shapes
  // without copying.
  struct Parts {
    Kind kind;
    at::Tensor low;
    at::Tensor high;
    at::Tensor mask;  // Undefined, or as Spec::mask gives it.
    at::Device device;
    // Of a discrete spec. It follows from `high`, unless that has no elements.
    int64_t categories = 1;
  };

  explicit Spec(Parts parts);

  Parts parts_;
};

std::ostream& operator<<(std::ostream& out, const Spec& spec);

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

// The next three have the shape [*batch, n].

// n indices, each with its own number of categories; by default int64.
Spec MultiCategorical(at::IntArrayRef categories, at::IntArrayRef batch = {},
                      at::TensorOptions options = {});

// One 1 among n zeros; by default bool.
Spec OneHot(int64_t categories, at::IntArrayRef batch = {},
            at::TensorOptions options = {});

// n values that are each 0 or 1; by default int8.
Spec Binary(int64_t size, at::IntArrayRef batch = {},
            at::TensorOptions options = {});

}  // namespace tandem

#endif  // TANDEM_SPECS_SPEC_H_
