#include "tandem/modules/model.h"

#include <utility>

#include "tandem/base/registry.h"
#include "tandem/modules/global_generator.h"

namespace tandem {
namespace {

internal::Registry<ModelFactory>& Models() {
  static auto* const models = new internal::Registry<ModelFactory>("model");
  return *models;
}

}  // namespace

void RegisterModel(std::string_view id, ModelFactory factory) {
  Models().Add(id, std::move(factory));
}

std::vector<std::string> ModelIds() { return Models().Ids(); }

Model MakeModel(std::string_view id, const EnvSpecs& specs, const Args& args,
                Rng rng) {
  const internal::ScopedSeed seed(rng);
  Model model = Models().Find(id)(specs, args);
  TORCH_CHECK(model.policy != nullptr, "the model ", internal::Quoted(id),
              " has no policy");
  args.CheckAllRead();
  return model;
}

}  // namespace tandem
