#include "tandem/trainers/algorithm.h"

#include <filesystem>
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
                       std::string_view model, std::source_location caller) {
  // Those use the same macro as a program's own, which may be older than they.
  const bool is_built_in = std::filesystem::path(caller.file_name())
                               .parent_path()
                               .string()
                               .ends_with("trainers/algorithms");
  Algorithms().Add(id, {std::move(factory), std::string(model), is_built_in},
                   /*yields=*/is_built_in);
}

std::vector<std::string> internal::AlgorithmIds() { return Algorithms().Ids(); }

internal::AlgorithmEntry internal::FindAlgorithm(std::string_view id) {
  return Algorithms().Find(id);
}

}  // namespace tandem
