#include "tandem/tensordict/same_layout.h"

#include "tandem/tensordict/layout.h"

namespace tandem::internal {
namespace {

// Undefined if there is none.
at::Tensor FindTensor(const TensorDict& data, const Key& key) {
  const std::optional<TensorDict::Value> value = data.Find(key);
  return value && value->tensor() != nullptr ? *value->tensor() : at::Tensor();
}

}  // namespace

void CheckSameLayout(const TensorDict& actual, const TensorDict& expected,
                     std::string_view complaint) {
  TORCH_CHECK(actual.batch_size() == expected.batch_size(), complaint,
              ": the batch size is ", actual.batch_size(), ", not ",
              expected.batch_size());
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
