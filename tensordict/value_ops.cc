#include "tandem/tensordict/value_ops.h"

#include <ATen/ops/full_like.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/core/zip.h"
#include "tandem/tensordict/layout/views.h"

namespace tandem {
namespace {

using internal::Zipped;
using Value = TensorDict::Value;

at::Tensor BatchMask(const at::Tensor& mask, const TensorDict& data) {
  TORCH_CHECK(mask.scalar_type() == at::kBool, "a mask must be bool, not ",
              mask.dtype());
  return internal::OverBatch(mask, data.batch_size());
}

template <typename Same>
bool AllAgree(const TensorDict& a, const TensorDict& b, Same same) {
  if (a.batch_size() != b.batch_size()) return false;
  if (a.is_lazy() || b.is_lazy()) {
    const int64_t dim = (a.is_lazy() ? a : b).stack_dim();
    for (int64_t i = 0; i < a.batch_size()[dim]; ++i) {
      if (!AllAgree(internal::SelectAlong(a, dim, i),
                    internal::SelectAlong(b, dim, i), same)) {
        return false;
      }
    }
    return true;
  }
  return a.Keys().size() == b.Keys().size() &&
         std::ranges::all_of(a.Entries(), [&](const TensorDict::Entry& entry) {
           const Value& x = entry.value;
           const std::optional<Value> y = b.Find(entry.name);
           if (!y || !internal::SameKind(x, *y) || x.shape() != y->shape())
             return false;
           if (x.nested() != nullptr)
             return AllAgree(*x.nested(), *y->nested(), same);
           if (x.non_tensor() != nullptr)
             return *x.non_tensor() == *y->non_tensor();
           return x.tensor()->dtype() == y->tensor()->dtype() &&
                  same(*x.tensor(), y->tensor()->to(x.tensor()->device()));
         });
}

}  // namespace

TensorDict Apply(
    const std::vector<TensorDict>& parts,
    c10::function_ref<at::Tensor(const Key&, at::TensorList)> function) {
  return internal::Zip(parts, [&](const Zipped& entry) -> Value {
    if (entry.values.front().tensor() == nullptr) return entry.values.front();
    return function(entry.path.ToKey(),
                    internal::Each(entry.values, &Value::tensor));
  });
}

TensorDict ZerosLike(const TensorDict& data) { return FullLike(data, 0); }

TensorDict FullLike(const TensorDict& data, const at::Scalar& value) {
  return data.Apply(
      [&](const at::Tensor& tensor) { return at::full_like(tensor, value); });
}

TensorDict Detach(const TensorDict& data) {
  return data.Apply([](const at::Tensor& tensor) { return tensor.detach(); });
}

TensorDict Contiguous(const TensorDict& data) {
  return data.Apply(
      [](const at::Tensor& tensor) { return tensor.contiguous(); });
}

TensorDict PinMemory(const TensorDict& data) {
  return data.Apply(
      [](const at::Tensor& tensor) { return tensor.pin_memory(); });
}

void Fill(TensorDict& data, const at::Scalar& value) {
  data.UpdateInPlace(data.Apply([&](const at::Tensor& tensor) {
    return internal::ConstantLike(tensor, value);
  }));
}

TensorDict Where(const at::Tensor& mask, const TensorDict& chosen,
                 const TensorDict& other) {
  return internal::Zip(
      std::array{chosen, other},
      [](const Zipped& entry) -> Value {
        TORCH_CHECK(entry.values[0].shape() == entry.values[1].shape(),
                    "cannot choose between the shapes ",
                    entry.values[0].shape(), " and ", entry.values[1].shape(),
                    " of ", entry.path);
        const auto where = [&](at::TensorList both) {
          return at::where(internal::AlignedWith(entry.side, both[0]), both[0],
                           both[1]);
        };
        if (entry.values[0].tensor() != nullptr)
          return where(internal::Each(entry.values, &Value::tensor));
        return internal::Combine(
            internal::Each(entry.values, &Value::non_tensor), where);
      },
      BatchMask(mask, chosen));
}

TensorDict MaskedFill(const TensorDict& data, const at::Tensor& mask,
                      const at::Scalar& value) {
  return internal::Zip(
      {&data, 1},
      [&](const Zipped& entry) -> Value {
        const at::Tensor* tensor = entry.values[0].tensor();
        return tensor == nullptr
                   ? entry.values[0]
                   : tensor->masked_fill(
                         internal::AlignedWith(entry.side, *tensor), value);
      },
      BatchMask(mask, data));
}

bool AllEqual(const TensorDict& a, const TensorDict& b) {
  return AllAgree(a, b, [](const at::Tensor& x, const at::Tensor& y) {
    return x.equal(y);
  });
}

bool AllClose(const TensorDict& a, const TensorDict& b, double relative,
              double absolute) {
  return AllAgree(a, b, [&](const at::Tensor& x, const at::Tensor& y) {
    return x.allclose(y, relative, absolute);
  });
}

}  // namespace tandem
