#include "tandem/modules/operations/sampler_hooks.h"

#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/operations/categorical.h"
#include "tandem/modules/operations/columns.h"
#include "tandem/modules/operations/normal.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal::plan {
namespace {

void WriteSampled(const TensorDictModule& sampler, const Sampled& drawn,
                  Lowering& lowering) {
  lowering.Write(sampler.out_keys()[0], drawn.action);
  lowering.Write(sampler.out_keys()[1], drawn.log_prob);
}

// Whether its action differs from the indices in more than shape.
bool NeedsConversion(const ActionForm* form) {
  return form != nullptr &&
         (form->spec().dtype() != at::kLong || !form->starts_at_zero());
}

}  // namespace

const char* LowerCategorical(const TensorDictModule& sampler,
                             std::vector<int64_t> counts,
                             const ActionForm* form, Lowering& lowering) {
  if (form != nullptr && form->is_one_hot()) return "its action is one-hot";
  const Slot logits = lowering.Read(sampler.in_keys()[0]);
  const int64_t width = lowering.info(logits).width;
  std::vector<int64_t> shape =
      counts.empty() ? std::vector<int64_t>() : std::vector{std::ssize(counts)};
  if (form != nullptr) shape = form->spec().shape().vec();
  if (counts.empty()) counts = {width};
  if (!lowering.IsVector(logits, std::reduce(counts.begin(), counts.end())))
    return kOddInputs;
  Categories categories = {.counts = std::move(counts), .logits = logits};
  if (sampler.in_keys().size() > 1) {
    const Slot mask =
        EmitCast(lowering, lowering.Read(sampler.in_keys()[1]), at::kBool);
    if (form == nullptr ? !lowering.IsVector(mask, width, at::kBool)
                        : lowering.info(mask).width != width)
      return kOddInputs;
    categories.mask = mask;
  }

  if (const std::optional<Slot> scored = lowering.scored_action()) {
    const SlotInfo& given = lowering.info(*scored);
    if (given.shape != shape ||
        given.dtype != (form == nullptr ? at::kLong : form->spec().dtype()))
      return kOddInputs;
    const Slot indices = NeedsConversion(form)
                             ? EmitConversion(lowering, *scored,
                                              {shape, at::kLong, form->lows()})
                             : *scored;
    lowering.SetScore(EmitScore(lowering, categories, indices));
    return nullptr;
  }
  Sampled drawn = EmitDraw(lowering, categories, shape);
  if (NeedsConversion(form)) {
    Conversion back = {shape, form->spec().dtype(), form->lows()};
    for (double& low : back.subtracted) low = -low;
    drawn.action = EmitConversion(lowering, drawn.action, back);
  }
  WriteSampled(sampler, drawn, lowering);
  return nullptr;
}

const char* LowerNormal(const TensorDictModule& sampler, bool squashed,
                        const ActionForm* form, Lowering& lowering) {
  const Normals normals = {lowering.Read(sampler.in_keys()[0]),
                           lowering.Read(sampler.in_keys()[1])};
  const int64_t width =
      form == nullptr ? lowering.info(normals.loc).width : form->size();
  if (!lowering.IsVector(normals.loc, width) ||
      !lowering.IsVector(normals.scale, width))
    return kOddInputs;
  if (form != nullptr && form->spec().dtype() != at::kFloat)
    return "its action is not float32";
  const std::vector<int64_t> shape =
      form == nullptr ? std::vector{width} : form->spec().shape().vec();

  if (const std::optional<Slot> scored = lowering.scored_action()) {
    if (squashed) return "the entropy of a squashed normal needs a quadrature";
    if (lowering.info(*scored).shape != shape ||
        lowering.info(*scored).dtype != at::kFloat)
      return kOddInputs;
    lowering.SetScore(EmitScore(lowering, normals, *scored));
    return nullptr;
  }
  std::vector<kernels::Squash> squashes;
  if (squashed) {
    const Spec bounds = PartsOf(sampler).outputs.Get(sampler.out_keys()[0]);
    const std::vector<float> low = ToVector<float>(bounds.low());
    const std::vector<float> high = ToVector<float>(bounds.high());
    if (low.size() != 1 && std::ssize(low) != width) return kOddInputs;
    for (int64_t i = 0; i < width; ++i)
      squashes.emplace_back(low[i % low.size()], high[i % low.size()]);
  }
  WriteSampled(sampler, EmitDraw(lowering, normals, shape, std::move(squashes)),
               lowering);
  return nullptr;
}

}  // namespace tandem::internal::plan
