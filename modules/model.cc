#include "tandem/modules/model.h"

#include <utility>

#include "tandem/base/registry.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/lazy.h"
#include "tandem/modules/sequential.h"

namespace tandem {
namespace {

internal::Registry<ModelFactory>& Models() {
  static auto* const models = new internal::Registry<ModelFactory>("model");
  return *models;
}

}  // namespace

Model SharedActorCritic(const ModulePtr& shared, const ModulePtr& actor,
                        const ModulePtr& critic) {
  return {.policy = Sequential({shared, actor}),
          .value = Sequential({shared, critic})};
}

void RegisterModel(std::string_view id, ModelFactory factory) {
  Models().Add(id, std::move(factory));
}

std::vector<std::string> ModelIds() { return Models().Ids(); }

Model MakeModel(std::string_view id, const EnvSpecs& specs, const Args& args,
                Rng rng) {
  const internal::ScopedSeed seed(rng);
  args.MarkRead({.name = "id", .items = {std::string(id)}});
  Model model = Models().Find(id)(specs, args);
  TORCH_CHECK(model.policy != nullptr, "the model ", internal::Quoted(id),
              " has no policy");
  args.CheckAllRead();

  const Composite inputs =
      Composite(specs.observation).Update(specs.action).Update(specs.done);
  Initialize(*model.policy, inputs);
  if (model.value != nullptr) Initialize(*model.value, inputs);
  return model;
}

}  // namespace tandem
