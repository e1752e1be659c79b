#include "tandem/specs/spec.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <limits>
#include <ostream>

#include "tandem/tensordict/layout.h"

namespace tandem {
namespace {

using internal::DtypeName;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T>
std::pair<int64_t, int64_t> LimitsOf() {
  return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
}

std::pair<int64_t, int64_t> IntegerLimits(at::ScalarType dtype) {
  switch (dtype) {
    case at::kBool:
      return LimitsOf<bool>();
    case at::kByte:
      return LimitsOf<uint8_t>();
    case at::kChar:
      return LimitsOf<int8_t>();
    case at::kShort:
      return LimitsOf<int16_t>();
    case at::kInt:
      return LimitsOf<int32_t>();
    case at::kLong:
      return LimitsOf<int64_t>();
    default:
      TORCH_CHECK(false, "a spec cannot have the dtype ", DtypeName(dtype));
  }
}

// Converts bounds to `dtype`. For an integer dtype they are rounded inwards,
// and infinities become its limits; a finite bound that it cannot hold is an
// error.
at::Tensor AsBound(const at::Tensor& bound, at::ScalarType dtype, bool is_low) {
  if (at::isFloatingType(dtype)) return bound.to(dtype);
  const auto [least, most] = IntegerLimits(dtype);
  if (!bound.is_floating_point()) {
    const at::Tensor wide = bound.to(at::kLong);
    TORCH_CHECK(wide.ge(least).logical_and(wide.le(most)).all().item<bool>(),
                "a bound does not fit ", DtypeName(dtype));
    return bound.to(dtype);
  }
  TORCH_CHECK(!bound.isnan().any().item<bool>(), "a bound is NaN");
  const at::Tensor finite =
      (is_low ? bound.ceil() : bound.floor()).masked_fill(bound.isinf(), 0);
  TORCH_CHECK(finite.abs().lt(0x1p63).all().item<bool>(),
              "a bound does not fit ", DtypeName(dtype));
  return AsBound(finite.to(at::kLong)
                     .masked_fill(bound.isneginf(), least)
                     .masked_fill(bound.isposinf(), most),
                 dtype, is_low);
}

double DrawReal(double low, double high, Rng& rng) {
  if (std::isfinite(low) && std::isfinite(high)) {
    const double share = rng.UniformDouble();
    return low * (1 - share) + high * share;  // high - low could overflow.
  }
  const double normal = rng.Normal();
  if (std::isfinite(low)) return low + std::abs(normal);
  return std::isfinite(high) ? high - std::abs(normal) : normal;
}

template <typename T, typename Draw>
at::Tensor DrawEach(const at::Tensor& low, const at::Tensor& high, Draw draw) {
  constexpr at::ScalarType kDtype = c10::CppTypeToScalarType<T>::value;
  const at::Tensor lows = low.to(kDtype).contiguous();
  const at::Tensor highs = high.to(kDtype).contiguous();
  at::Tensor result = at::empty(low.sizes(), kDtype);
  const T* from = lows.const_data_ptr<T>();
  const T* to = highs.const_data_ptr<T>();
  T* out = result.data_ptr<T>();
  for (int64_t i = 0; i < result.numel(); ++i) out[i] = draw(from[i], to[i]);
  return result;
}

bool EndsWith(at::IntArrayRef shape, at::IntArrayRef suffix) {
  return shape.size() >= suffix.size() &&
         shape.slice(shape.size() - suffix.size()) == suffix;
}

void PrintBound(std::ostream& out, const at::Tensor& bound) {
  if (bound.numel() == 0) {
    out << "none";
    return;
  }
  const auto least = bound.min().item<double>();
  const auto most = bound.max().item<double>();
  out << least;
  if (least != most) out << ".." << most;
}

}  // namespace

Spec Bounded(double low, double high, at::IntArrayRef shape,
             at::TensorOptions options) {
  return {Spec::Kind::kBounded, low, high, shape, options};
}

Spec Bounded(const at::Tensor& low, const at::Tensor& high) {
  TORCH_CHECK(low.sizes() == high.sizes() && low.dtype() == high.dtype(),
              "the bounds differ: ", DtypeName(low.scalar_type()), " ",
              low.sizes(), " and ", DtypeName(high.scalar_type()), " ",
              high.sizes());
  return {Spec::Kind::kBounded, low.detach().cpu().clone(),
          high.detach().cpu().clone(), low.device()};
}

Spec Unbounded(at::IntArrayRef shape, at::TensorOptions options) {
  return {Spec::Kind::kUnbounded, -kInfinity, kInfinity, shape, options};
}

Spec Categorical(int64_t categories, at::IntArrayRef shape,
                 at::TensorOptions options) {
  TORCH_CHECK(categories > 0,
              "a categorical spec needs at least one category, not ",
              categories);
  if (!options.has_dtype()) options = options.dtype(at::kLong);
  TORCH_CHECK(!at::isFloatingType(options.dtype().toScalarType()),
              "a categorical spec cannot have the dtype ",
              DtypeName(options.dtype().toScalarType()));
  return {Spec::Kind::kCategorical, 0, static_cast<double>(categories - 1),
          shape, options};
}

Spec::Spec(Kind kind, at::Tensor low, at::Tensor high, at::Device device)
    : kind_(kind),
      low_(std::move(low)),
      high_(std::move(high)),
      device_(device) {
  if (!low_.is_floating_point()) IntegerLimits(dtype());
  TORCH_CHECK(low_.le(high_).all().item<bool>(),
              "a low bound is above its high bound, or one is NaN");
}

Spec::Spec(Kind kind, double low, double high, at::IntArrayRef shape,
           at::TensorOptions options)
    : Spec(kind,
           AsBound(at::scalar_tensor(low, at::kDouble),
                   options.dtype().toScalarType(), true),
           AsBound(at::scalar_tensor(high, at::kDouble),
                   options.dtype().toScalarType(), false),
           options.device()) {
  *this = Expand(shape);
}

at::Tensor Spec::low() const { return Zero().copy_(low_); }

at::Tensor Spec::high() const { return Zero().copy_(high_); }

int64_t Spec::categories() const {
  TORCH_CHECK(kind_ == Kind::kCategorical && high_.numel() > 0, *this,
              " has no categories");
  return high_.as_strided({}, {}).item<int64_t>() + 1;
}

at::Tensor Spec::Rand(Rng& rng) const {
  const at::Tensor drawn =
      low_.is_floating_point()
          ? DrawEach<double>(
                low_, high_,
                [&](double a, double b) { return DrawReal(a, b, rng); })
          : DrawEach<int64_t>(low_, high_, [&](int64_t a, int64_t b) {
              return rng.Integer(a, b);
            });
  return Project(drawn);  // Rounding may have stepped over a bound.
}

at::Tensor Spec::Zero() const {
  return at::zeros(shape(), at::dtype(dtype()).device(device_));
}

bool Spec::Contains(const at::Tensor& value) const {
  if (!value.defined() || value.scalar_type() != dtype() ||
      !internal::IsOn(value.device(), device_) ||
      !EndsWith(value.sizes(), shape())) {
    return false;
  }
  const at::Tensor host = value.cpu();
  return host.ge(low_).logical_and(host.le(high_)).all().item<bool>();
}

at::Tensor Spec::Project(const at::Tensor& value) const {
  TORCH_CHECK(EndsWith(value.sizes(), shape()), "cannot project the shape ",
              value.sizes(), " into ", *this);
  at::Tensor x =
      internal::IsOn(value.device(), device_) ? value : value.to(device_);
  if (x.is_floating_point()) {
    x = x.masked_fill(x.isnan(), 0);
    // The largest double that an int64 holds, so that the cast is defined.
    constexpr double kMost = 0x1p63 - 1024;
    if (!low_.is_floating_point())
      x = x.to(at::kDouble).round().clamp(-kMost, kMost);
  }
  // Integers are compared as int64, since a narrower cast would wrap round.
  const at::ScalarType wide = low_.is_floating_point() ? dtype() : at::kLong;
  x = x.to(wide);
  const at::Tensor low = low_.to(x.options());
  const at::Tensor high = high_.to(x.options());
  return at::where(x.lt(low), low, at::where(x.gt(high), high, x)).to(dtype());
}

Spec Spec::To(at::Device device) const {
  Spec moved = *this;
  moved.device_ = device;
  return moved;
}

Spec Spec::To(at::ScalarType dtype) const {
  const at::TensorOptions options = at::dtype(dtype).device(device_);
  if (kind_ == Kind::kUnbounded) return Unbounded(shape(), options);
  if (kind_ == Kind::kCategorical)
    return Categorical(categories(), shape(), options);
  return {kind_, AsBound(low_, dtype, true), AsBound(high_, dtype, false),
          device_};
}

Spec Spec::Expand(at::IntArrayRef shape) const {
  Spec expanded = *this;
  expanded.low_ = low_.expand(shape);
  expanded.high_ = high_.expand(shape);
  return expanded;
}

bool operator==(const Spec& a, const Spec& b) {
  return a.kind_ == b.kind_ && a.dtype() == b.dtype() &&
         a.device_ == b.device_ && a.low_.equal(b.low_) &&
         a.high_.equal(b.high_);
}

std::ostream& operator<<(std::ostream& out, const Spec& spec) {
  switch (spec.kind_) {
    case Spec::Kind::kBounded:
      PrintBound(out << "Bounded(low=", spec.low_);
      PrintBound(out << ", high=", spec.high_);
      out << ", ";
      break;
    case Spec::Kind::kUnbounded:
      out << "Unbounded(";
      break;
    case Spec::Kind::kCategorical:
      out << "Categorical(";
      if (spec.high_.numel() > 0)
        out << "categories=" << spec.categories() << ", ";
      break;
  }
  return out << "shape=" << spec.shape()
             << ", dtype=" << DtypeName(spec.dtype())
             << ", device=" << spec.device_ << ')';
}

}  // namespace tandem
