#include "tandem/modules/transform_module.h"

#include <memory>
#include <utility>
#include <vector>

namespace tandem {
namespace {

class TransformModule final : public TensorDictModule {
 public:
  TransformModule(TransformPtr transform, std::vector<Key> in_keys,
                  std::vector<Key> out_keys)
      : TensorDictModule(std::move(in_keys), std::move(out_keys)),
        transform_(std::move(transform)) {
    TORCH_CHECK(transform_ != nullptr,
                "cannot make a module of a null transform");
    for (const auto& [key, value] : transform_->Statistics().Leaves())
      AddBuffer(key, value);
  }

  ModulePtr ShallowCopy() const override {
    TORCH_CHECK(internal::PartsOf(*this).tensors.empty(),
                "cannot clone a transform that has statistics");
    return std::make_shared<TransformModule>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    for (const Key& key : in_keys()) Input(data, key);
    data = transform_->Forward(data, context);
  }

  TransformPtr transform_;
};

}  // namespace

ModulePtr AsModule(TransformPtr transform, std::vector<Key> in_keys,
                   std::vector<Key> out_keys) {
  return std::make_shared<TransformModule>(
      std::move(transform), std::move(in_keys), std::move(out_keys));
}

}  // namespace tandem
