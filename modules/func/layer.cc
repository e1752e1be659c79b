#include "tandem/modules/func/layer.h"

#include <ATen/functorch/BatchedTensorImpl.h>
#include <ATen/functorch/DynamicLayer.h>
#include <ATen/functorch/TensorWrapper.h>
#include <c10/core/AutogradState.h>
#include <c10/core/InferenceMode.h>
#include <c10/util/FunctionRef.h>

#include <optional>
#include <utility>
#include <vector>

namespace tandem::internal {
namespace {

namespace ft = at::functorch;

ft::RandomnessType InFunctorch(Randomness randomness) {
  if (randomness == Randomness::kError) return ft::RandomnessType::Error;
  return randomness == Randomness::kSame ? ft::RandomnessType::Same
                                         : ft::RandomnessType::Different;
}

void CheckAutogradIsAvailable() {
  TORCH_CHECK(!c10::InferenceMode::is_enabled(),
              "nothing can be differentiated in InferenceMode; use NoGradGuard "
              "instead");
}

}  // namespace

TransformLayer::~TransformLayer() { ft::popDynamicLayerAndDeleteMetadata(); }

TransformLayer TransformLayer::Vmap(int64_t size, Randomness randomness) {
  return TransformLayer(ft::initAndPushDynamicLayer(
      ft::TransformType::Vmap, size, InFunctorch(randomness)));
}

TransformLayer TransformLayer::Reverse() {
  CheckAutogradIsAvailable();
  return TransformLayer(ft::initAndPushDynamicLayer(
      ft::TransformType::Grad, std::nullopt, std::nullopt,
      c10::AutogradState::get_tls_state().get_grad_mode()));
}

TransformLayer TransformLayer::Forward() {
  CheckAutogradIsAvailable();
  return TransformLayer(ft::initAndPushDynamicLayer(
      ft::TransformType::Jvp, std::nullopt, std::nullopt, std::nullopt,
      c10::AutogradState::get_tls_state().get_fw_grad_mode()));
}

at::Tensor TransformLayer::Enter(const at::Tensor& tensor) const {
  return ft::makeTensorWrapper(ft::unwrapIfDead(tensor), level_);
}

at::Tensor TransformLayer::Leave(const at::Tensor& tensor) const {
  const at::Tensor live = ft::unwrapIfDead(tensor);
  const ft::TensorWrapper* wrapper = ft::maybeGetTensorWrapper(live);
  return wrapper != nullptr && wrapper->level() == level_ ? wrapper->value()
                                                          : live;
}

at::Tensor TransformLayer::Track(const at::Tensor& tensor) const {
  // Unlike requires_grad_, this is not refused inside a transform.
  at::Tensor leaf = Enter(tensor);
  leaf.set_requires_grad(true);
  return leaf;
}

at::Tensor HideDim(const at::Tensor& tensor, int64_t dim, int64_t level) {
  return ft::addBatchDim(ft::unwrapIfDead(tensor), dim, level);
}

Revealed RevealDim(const at::Tensor& tensor, int64_t level) {
  const at::Tensor live = ft::unwrapIfDead(tensor);
  const ft::BatchedTensorImpl* batched = ft::maybeGetBatchedImpl(live);
  if (batched == nullptr || batched->level() != level) return {.tensor = live};
  return {.tensor = batched->value(), .dim = batched->bdim()};
}

bool InsideTransform() { return !ft::getDynamicLayerStack().empty(); }

std::optional<int64_t> InnermostVmap() {
  const std::vector<ft::DynamicLayer>& stack = ft::getDynamicLayerStack();
  if (stack.empty() || stack.back().key() != ft::TransformType::Vmap)
    return std::nullopt;
  return stack.back().layerId();
}

at::Tensor Drawn(
    c10::function_ref<at::Tensor(std::vector<int64_t> leading)> draw) {
  std::vector<int64_t> sizes;
  std::vector<int64_t> levels;
  for (const ft::DynamicLayer& layer : ft::getDynamicLayerStack()) {
    if (layer.key() != ft::TransformType::Vmap) continue;
    TORCH_CHECK(layer.randomness() != ft::RandomnessType::Error,
                "a random draw inside Vmap needs its randomness set to kSame "
                "or kDifferent");
    if (layer.randomness() == ft::RandomnessType::Same) continue;
    sizes.push_back(layer.batchSize().expect_int());
    levels.push_back(layer.layerId());
  }
  const c10::impl::ExcludeDispatchKeyGuard outside(
      c10::DispatchKeySet({c10::DispatchKey::FuncTorchDynamicLayerFrontMode,
                           c10::DispatchKey::FuncTorchDynamicLayerBackMode}));
  at::Tensor result = draw(std::move(sizes));
  for (const int64_t level : levels) result = ft::addBatchDim(result, 0, level);
  return result;
}

}  // namespace tandem::internal
