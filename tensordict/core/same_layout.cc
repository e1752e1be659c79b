#include "tandem/tensordict/core/same_layout.h"

#include <algorithm>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

// Undefined if there is none.
at::Tensor FindTensor(const TensorDict& data, const Key& key) {
  const std::optional<TensorDict::Value> value = data.Find(key);
  return value && value->tensor() != nullptr ? *value->tensor() : at::Tensor();
}

// Tells quickly of most that pass: those with the same keys in the same order.
// The first `skipped` dims may differ.
bool EntriesMatch(const TensorDict& a, const TensorDict& b, size_t skipped) {
  const auto same = [skipped](const TensorDict::Entry& left,
                              const TensorDict::Entry& right) {
    if (left.name != right.name) return false;
    if (left.value.nested() != nullptr && right.value.nested() != nullptr)
      return EntriesMatch(*left.value.nested(), *right.value.nested(), skipped);
    const at::Tensor* x = left.value.tensor();
    const at::Tensor* y = right.value.tensor();
    return x != nullptr && y != nullptr && x->dtype() == y->dtype() &&
           x->sizes().slice(skipped) == y->sizes().slice(skipped);
  };
  return !a.is_lazy() && !b.is_lazy() &&
         std::ranges::equal(Level::Of(a).entries, Level::Of(b).entries, same);
}

}  // namespace

bool RowsPlainlyMatch(const TensorDict& a, const TensorDict& b) {
  return a.batch_dims() == 1 && b.batch_dims() == 1 && EntriesMatch(a, b, 1);
}

void CheckSameLayout(const TensorDict& actual, const TensorDict& expected,
                     std::string_view complaint) {
  TORCH_CHECK(actual.batch_size() == expected.batch_size(), complaint,
              ": the batch size is ", actual.batch_size(), ", not ",
              expected.batch_size());
  if (EntriesMatch(actual, expected, 0)) return;
  for (const auto& [key, wanted] : expected.Leaves()) {
    const at::Tensor found = FindTensor(actual, key);
    TORCH_CHECK(found.defined(), complaint, ": ", key, " is missing");
    TORCH_CHECK(
        found.sizes() == wanted.sizes() && found.dtype() == wanted.dtype(),
        complaint, ": ", key, " is ", DtypeName(found.scalar_type()), " ",
        found.sizes(), ", not ", DtypeName(wanted.scalar_type()), " ",
        wanted.sizes());
  }
  for (const auto& [key, tensor] : actual.Leaves()) {
    TORCH_CHECK(FindTensor(expected, key).defined(), complaint, ": ", key,
                " is not expected");
  }
}

}  // namespace tandem::internal
