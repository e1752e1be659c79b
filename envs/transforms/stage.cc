#include "tandem/envs/transforms/stage.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/core/step_slots.h"

namespace tandem::internal {
namespace {

template <typename From, typename To>
Stage::Task PlainCastTask(const at::Tensor& from, const at::Tensor& to) {
  const int64_t rows = to.is_contiguous() ? 1 : to.size(0);
  return [from, to, x = from.const_data_ptr<From>(), y = to.data_ptr<To>(),
          rows, width = to.numel() / rows, stride = to.stride(0)] {
    for (int64_t row = 0; row < rows; ++row)
      std::copy_n(x + row * width, width, y + row * stride);
  };
}

// Null for a source of another type.
template <typename To, typename From, typename... Others>
Stage::Task CastTaskFromOneOf(const at::Tensor& from, const at::Tensor& to) {
  if (from.dtype().Match<From>()) return PlainCastTask<From, To>(from, to);
  if constexpr (sizeof...(Others) > 0)
    return CastTaskFromOneOf<To, Others...>(from, to);
  return nullptr;
}

template <typename To>
Stage::Task CastTaskTo(const at::Tensor& from, const at::Tensor& to) {
  return CastTaskFromOneOf<To, float, double, bool, uint8_t, int32_t, int64_t>(
      from, to);
}

}  // namespace

void Stage::BeforeStep(Task task) {
  step = [inner = std::move(step), task = std::move(task)](
             Input input, const Context& context) {
    task();
    inner(input, context);
  };
}

void Stage::AfterStep(Task task) {
  step = [inner = std::move(step), task = std::move(task)](
             Input input, const Context& context) {
    inner(input, context);
    task();
  };
}

void Stage::AfterReset(std::function<void(Mask)> task) {
  reset = [inner = std::move(reset), task = std::move(task)](
              Mask mask, const Context& context) {
    inner(mask, context);
    if (std::ranges::find(mask, true) != mask.end()) task(mask);
  };
}

void Stage::HideComingReset() {
  step = [inner = std::move(step)](Input input, const Context& context) {
    inner(input, WithoutComingReset(context));
  };
  reset = [inner = std::move(reset)](Mask mask, const Context& context) {
    inner(mask, WithoutComingReset(context));
  };
}

at::Tensor BufferLike(const at::Tensor& tensor) {
  return at::zeros(tensor.sizes(), tensor.options());
}

Stage::Task CastTask(const at::Tensor& from, const at::Tensor& to) {
  Stage::Task plain;
  if (to.scalar_type() == at::kFloat) plain = CastTaskTo<float>(from, to);
  if (to.scalar_type() == at::kDouble) plain = CastTaskTo<double>(from, to);
  return plain != nullptr ? plain : [from, to] { to.copy_(from); };
}

void Adopt(at::Tensor& state, const at::Tensor& own) {
  if (state.is_same(own)) return;
  TORCH_CHECK(state.sizes() == own.sizes(), kServesOne);
  state = own.copy_(state);
}

}  // namespace tandem::internal
