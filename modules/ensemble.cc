#include "tandem/modules/ensemble.h"

#include <memory>
#include <string>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/lazy.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

Composite ForMembers(const Composite& specs, int64_t members) {
  Composite all;
  for (const auto& [key, spec] : specs.Leaves()) {
    all.Set(key,
            spec.Expand(internal::ReplacePrefix(spec.shape(), 0, {members})));
  }
  return all;
}

class EnsembleModule final : public TensorDictModule {
 public:
  EnsembleModule(const ModulePtr& first, const TensorDict& weights,
                 int64_t members)
      : TensorDictModule(
            first->in_keys(), first->out_keys(),
            {.spec = ForMembers(first->output_spec(), members),
             .optional_keys = first->optional_keys(),
             .state_spec = ForMembers(first->state_spec(), members)}) {
    for (const auto& [key, value] : weights.GetNested("parameters").Leaves())
      internal::PartsOf(*this).tensors.push_back({key, value, true});
    for (const auto& [key, value] : weights.GetNested("buffers").Leaves())
      AddBuffer(key, value);
    AddModule("", MakeFunctional(first).module);
    internal::PartsOf(*this).training = first->training();
  }

  std::string name() const override { return "Ensemble"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<EnsembleModule>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    TensorDict parameters;
    TensorDict buffers;
    for (const auto& [key, value, is_parameter] :
         internal::PartsOf(*this).tensors)
      (is_parameter ? parameters : buffers).Set(key, value);

    const int64_t batch_dims = data.batch_dims();
    std::vector<MappedDim> dims;
    for (const Key& key : in_keys()) {
      dims.push_back(internal::PartsOf(*this).state.Has(key) ? batch_dims
                                                             : kUnmapped);
    }
    const TensorDict mapped =
        static_cast<FunctionalModule&>(module(0)).VmapCall(
            data.Select(in_keys(), /*strict=*/false), parameters, buffers,
            {.inputs = dims, .randomness = Randomness::kDifferent}, context);
    const int64_t members_dim =
        mapped.batch_dims() > batch_dims ? 0 : batch_dims;
    for (const Key& key : out_keys())
      data.Set(key, mapped.Get(key).movedim(members_dim, batch_dims));
  }
};

}  // namespace

ModulePtr Ensemble(const std::vector<ModulePtr>& members) {
  TORCH_CHECK(!members.empty(), "an ensemble needs at least one member");
  for (const ModulePtr& member : members) {
    TORCH_CHECK(member != nullptr, "an ensemble cannot hold a null module");

    Initialize(*member);
    TORCH_CHECK(c10::str(*member) == c10::str(*members.front()),
                "the members of an ensemble must differ only in their weights, "
                "unlike\n",
                *members.front(), "\nand\n", *member);
  }
  const TensorDict weights = StackWeights(members);
  TORCH_CHECK(!weights.Leaves().empty(),
              "the members of an ensemble need weights to differ in");
  return std::make_shared<EnsembleModule>(members.front(), weights,
                                          std::ssize(members));
}

}  // namespace tandem
