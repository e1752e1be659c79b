#include "tandem/trainers/replica/frozen_parts.h"

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/trainers/replica/weight_names.h"

namespace tandem::internal {

FrozenParts::FrozenParts(const Args& config, const StartSettings& start,
                         const Model& model, const Transform& transforms) {
  if (start.frozen.empty()) return;
  const TensorsByName all = ByShortName(WeightsOfModel(model, transforms));
  std::set<std::string> parts;
  for (const auto& [name, tensor] : all) {
    for (size_t end = 0; end != std::string::npos &&
                         (end == 0 || !IsInPart(name, kStatisticsPart));) {
      end = name.find('/', end + 1);
      parts.insert(name.substr(0, end));
    }
  }
  for (const std::string& part : start.frozen) {
    if (!parts.contains(part)) {
      config.Refuse(
          "freeze",
          absl::StrCat(
              "has ", Quoted(part), ", which is no part of the model",
              Alternatives(part, std::vector(parts.begin(), parts.end()))));
    }
    has_statistics_ = has_statistics_ || part == kStatisticsPart;
    for (const auto& [name, tensor] : all) {
      if (part == kStatisticsPart || !IsInPart(name, part)) continue;
      // A buffer of the policy as a whole is its amount of exploration.
      if (!tensor.requires_grad() && std::ranges::count(name, '/') > 1)
        buffers_.push_back(tensor);
    }
  }
  for (const auto& [name, tensor] : all) {
    if (std::ranges::any_of(start.frozen, std::bind_front(IsInPart, name)))
      tensor.set_requires_grad(false);
  }
  if (std::ranges::none_of(
          all, [](const auto& named) { return named.second.requires_grad(); }))
    config.Refuse("freeze", "leaves nothing to train");
}

void FrozenParts::KeepThrough(c10::function_ref<void()> update) const {
  std::vector<at::Tensor> before(buffers_.size());
  std::ranges::transform(
      buffers_, before.begin(),
      [](const at::Tensor& buffer) { return buffer.clone(); });
  update();
  for (size_t i = 0; i < before.size(); ++i) buffers_[i].copy_(before[i]);
}

}  // namespace tandem::internal
