#include "tandem/trainers/algorithm.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/base/registry.h"
#include "tandem/modules/core/module_specs.h"

namespace tandem {
namespace {

internal::Registry<internal::AlgorithmEntry>& Algorithms() {
  static auto* const algorithms =
      new internal::Registry<internal::AlgorithmEntry>("algorithm");
  return *algorithms;
}

}  // namespace

void RegisterAlgorithm(std::string_view id, AlgorithmFactory factory,
                       std::string_view model) {
  Algorithms().Add(
      id, {.factory = std::move(factory), .model = std::string(model)});
}

std::vector<std::string> internal::AlgorithmIds() { return Algorithms().Ids(); }

internal::AlgorithmEntry internal::FindAlgorithm(std::string_view id) {
  return Algorithms().Find(id);
}

void internal::RefuseInputs(const Model& model, const std::vector<Key>& keys) {
  for (const ModulePtr& module : {model.policy, model.value}) {
    for (const Key& key : keys) {
      if (module == nullptr || !Has(module->in_keys(), key)) continue;
      throw ArgError(
          c10::str("the model reads ", key,
                   ", which is a name that the algorithm needs; give the "
                   "observation another with the transform RenameKeys"));
    }
  }
}

}  // namespace tandem
