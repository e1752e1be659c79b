#include "tandem/modules/wrapper.h"

#include <memory>
#include <utility>
#include <vector>

#include "tandem/specs/step_keys.h"

namespace tandem {
namespace {

const TensorDictModule& Required(const ModulePtr& inner) {
  TORCH_CHECK(inner != nullptr, "cannot wrap a null module");
  return *inner;
}

std::vector<Key> Joined(std::vector<Key> keys, const std::vector<Key>& more) {
  for (const Key& key : more) {
    if (!internal::Has(keys, key)) keys.push_back(key);
  }
  return keys;
}

}  // namespace

ModuleWrapper::ModuleWrapper(ModulePtr inner,
                             const std::vector<Key>& more_in_keys,
                             const std::vector<Key>& more_out_keys)
    : TensorDictModule(Joined(Required(inner).in_keys(), more_in_keys),
                       Joined(Required(inner).out_keys(), more_out_keys),
                       {.optional_keys = Required(inner).optional_keys()}) {
  internal::PartsOf(*this).wraps = true;
  internal::PartsOf(*this).training = inner->training();
  AddModule("", std::move(inner));
}

std::unique_ptr<Distribution> ModuleWrapper::ActionDistribution(
    TensorDict& data, const Context& context) {
  return inner().ActionDistribution(data, context);
}

ModulePtr ModuleWrapper::ShallowCopy() const {
  return std::make_shared<ModuleWrapper>(*this);
}

void ModuleWrapper::DoForward(TensorDict& data, const Context& context) {
  data = inner().Forward(data, context);
}

}  // namespace tandem
