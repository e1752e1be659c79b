#include "tandem/trainers/algorithm.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/base/registry.h"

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
  Algorithms().Add(id, {std::move(factory), std::string(model),
                        internal::BuiltInScope::IsActive()});
}

std::vector<std::string> internal::AlgorithmIds() { return Algorithms().Ids(); }

internal::AlgorithmEntry internal::FindAlgorithm(std::string_view id) {
  return Algorithms().Find(id);
}

}  // namespace tandem
