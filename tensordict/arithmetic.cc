#include "tandem/tensordict/arithmetic.h"

#include <ATen/ExpandUtils.h>
#include <ATen/ScalarOps.h>
#include <ATen/core/grad_mode.h>

#include <array>
#include <optional>
#include <variant>

#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/core/zip.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/views.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

using internal::Operand;
using internal::Operation;
using internal::Zipped;
using Value = TensorDict::Value;

at::Tensor OnTensors(Operation operation, const at::Tensor& a,
                     const at::Tensor& b) {
  switch (operation) {
    case Operation::kAdd:
      return a.add(b);
    case Operation::kSubtract:
      return a.sub(b);
    case Operation::kMultiply:
      return a.mul(b);
    case Operation::kDivide:
      return a.div(b);
    case Operation::kEqual:
      return a.eq(b);
    case Operation::kNotEqual:
      return a.ne(b);
    case Operation::kLess:
      return a.lt(b);
    case Operation::kLessOrEqual:
      return a.le(b);
    case Operation::kGreater:
      return a.gt(b);
    case Operation::kGreaterOrEqual:
      return a.ge(b);
    case Operation::kAnd:
      return a.bitwise_and(b);
    case Operation::kOr:
      return a.bitwise_or(b);
  }
  TORCH_CHECK(false, "unknown operation");
}

// Says which entry libtorch complains of.
at::Tensor OnEntry(Operation operation, const internal::Path& path,
                   const at::Tensor& a, const at::Tensor& b) {
  try {
    return OnTensors(operation, a, b);
  } catch (const c10::Error& error) {
    TORCH_CHECK(false, "cannot calculate with ", path, ": ", error.msg());
  }
}

TensorDict OnContainers(Operation operation, const TensorDict& a,
                        const TensorDict& b) {
  TORCH_CHECK(at::are_expandable(a.batch_size(), b.batch_size()),
              "the batch sizes ", a.batch_size(), " and ", b.batch_size(),
              " do not broadcast together");
  const c10::DimVector size =
      at::infer_size_dimvector(a.batch_size(), b.batch_size());
  const auto fitted = [&](const TensorDict& data) {
    return data.batch_size() == at::IntArrayRef(size) ? data
                                                      : Expand(data, size);
  };
  return internal::Zip(
      std::array{fitted(a), fitted(b)}, [&](const Zipped& entry) -> Value {
        const Value& x = entry.values[0];
        const Value& y = entry.values[1];
        if (x.tensor() != nullptr) {
          // Batch dims stay with batch dims, and the tensors' own dims
          // broadcast from the right.
          const auto aligned = [&](at::Tensor tensor) {
            while (tensor.dim() <
                   std::max(x.tensor()->dim(), y.tensor()->dim())) {
              tensor = tensor.unsqueeze(entry.batch_dims);
            }
            return tensor;
          };
          return OnEntry(operation, entry.path, aligned(*x.tensor()),
                         aligned(*y.tensor()));
        }
        if (operation != Operation::kEqual && operation != Operation::kNotEqual)
          return x;
        return internal::EqualElements(*x.non_tensor(), *y.non_tensor())
            .eq(operation == Operation::kEqual);
      });
}

bool RequiresGrad(const Operand& operand) {
  if (const auto* data = std::get_if<TensorDict>(&operand.held)) {
    return std::ranges::any_of(internal::StoredTensors(*data),
                               &at::Tensor::requires_grad);
  }
  const auto* tensor = std::get_if<at::Tensor>(&operand.held);
  return tensor != nullptr && tensor->requires_grad();
}

TensorDict& InPlace(Operation operation, TensorDict& data,
                    const Operand& other) {
  // Autograd may keep the operand, which is about to be overwritten.
  const bool recorded =
      at::GradMode::is_enabled() && (RequiresGrad(data) || RequiresGrad(other));
  const TensorDict before = recorded ? data.Clone() : data;
  const TensorDict result = internal::Calculate(operation, before, other);
  internal::Zip(std::array{data, result}, [](const Zipped& entry) {
    if (const at::Tensor* own = entry.values[0].tensor()) {
      const at::ScalarType dtype = entry.values[1].tensor()->scalar_type();
      TORCH_CHECK(at::canCast(dtype, own->scalar_type()), "cannot write a ",
                  internal::DtypeName(dtype), " result into ", entry.path,
                  ", which is ", internal::DtypeName(own->scalar_type()));
    }
    return std::nullopt;
  });
  return data.UpdateInPlace(result);
}

}  // namespace

TensorDict internal::Calculate(Operation operation, const Operand& a,
                               const Operand& b) {
  const auto* first = std::get_if<TensorDict>(&a.held);
  const auto* second = std::get_if<TensorDict>(&b.held);
  if (first != nullptr && second != nullptr)
    return OnContainers(operation, *first, *second);

  const TensorDict& data =
      first != nullptr ? *first : std::get<TensorDict>(b.held);
  const auto& other = (first != nullptr ? b : a).held;
  const auto* tensor = std::get_if<at::Tensor>(&other);
  // One without dims leaves the dtypes as they are, as it does among tensors.
  const at::Tensor single =
      tensor == nullptr
          ? at::native::wrapped_scalar_tensor(std::get<at::Scalar>(other))
          : *tensor;
  TORCH_CHECK(at::is_expandable_to(single.sizes(), data.batch_size()),
              "a tensor of shape ", single.sizes(),
              " does not broadcast to the batch size ", data.batch_size());
  const at::Tensor side =
      single.dim() == 0 ? at::Tensor() : single.expand(data.batch_size());
  return Zip(
      {&data, 1},
      [&](const Zipped& entry) -> Value {
        const at::Tensor* own = entry.values[0].tensor();
        if (own == nullptr) return entry.values[0];
        const at::Tensor operand =
            side.defined() ? AlignedWith(entry.side, *own) : single;
        return first != nullptr ? OnEntry(operation, entry.path, *own, operand)
                                : OnEntry(operation, entry.path, operand, *own);
      },
      side);
}

TensorDict operator-(const TensorDict& data) {
  return data.Apply([](const at::Tensor& tensor) { return tensor.neg(); });
}

TensorDict operator~(const TensorDict& data) {
  return data.Apply(
      [](const at::Tensor& tensor) { return tensor.bitwise_not(); });
}

TensorDict& operator+=(TensorDict& data, const Operand& other) {
  return InPlace(Operation::kAdd, data, other);
}
TensorDict& operator-=(TensorDict& data, const Operand& other) {
  return InPlace(Operation::kSubtract, data, other);
}
TensorDict& operator*=(TensorDict& data, const Operand& other) {
  return InPlace(Operation::kMultiply, data, other);
}
TensorDict& operator/=(TensorDict& data, const Operand& other) {
  return InPlace(Operation::kDivide, data, other);
}

}  // namespace tandem
