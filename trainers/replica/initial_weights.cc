#include "tandem/trainers/replica/initial_weights.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/trainers/replica/weight_names.h"

namespace tandem::internal {
namespace {

std::set<Key> LeafKeys(const TensorDict& data) {
  std::set<Key> keys;
  for (const auto& [key, tensor] : data.Leaves()) keys.insert(key);
  return keys;
}

// A normaliser may have moved in the list of transforms. So each of `own` takes
// the first statistics that have its keys.
TensorDict WithStatisticsRenumbered(const TensorDict& given,
                                    const TensorDict& own) {
  if (!given.Contains({"policy", kStatisticsPart})) return given;
  TensorDict left = given.GetNested({"policy", kStatisticsPart}).ShallowCopy();
  TensorDict renumbered;
  for (const std::string& place : own.Keys()) {
    std::vector<std::string> places = left.Keys();
    std::ranges::sort(places, {}, [](const std::string& name) {
      return std::pair(name.size(), name);
    });
    const auto match =
        std::ranges::find_if(places, [&](const std::string& other) {
          return LeafKeys(left.GetNested(other)) ==
                 LeafKeys(own.GetNested(place));
        });
    if (match == places.end()) continue;
    renumbered.Set(place, left.GetNested(*match));
    left.Erase(*match);
  }
  for (const std::string& place : left.Keys()) {
    renumbered.Set(renumbered.Contains(place) ? "former " + place : place,
                   left.GetNested(place));
  }
  return given.ShallowCopy().Set(
      "policy",
      given.GetNested("policy").ShallowCopy().Set(kStatisticsPart, renumbered));
}

// Those of its name, or else the only ones.
TensorDict WeightsOfGroup(const StartSettings& start,
                          const std::string& group) {
  if (start.weights.contains(group)) return start.weights.at(group);
  return start.weights.size() == 1 ? start.weights.begin()->second
                                   : TensorDict();
}

std::string MissingGroup(const StartSettings& start, const std::string& group) {
  return absl::StrCat(
      "it has the groups ",
      absl::StrJoin(
          start.weights, ", ",
          [](std::string* out, const auto& one) { *out += one.first; }),
      ", and none for ", group.empty() ? "a single agent" : group);
}

std::string ShapeOf(const at::Tensor& tensor) {
  return c10::str(tensor.sizes(), tensor.scalar_type() == at::kFloat
                                      ? ""
                                      : c10::str(" ", tensor.scalar_type()));
}

std::string FirstAsLines(std::span<const std::string> items) {
  constexpr size_t kMost = 20;
  return absl::StrCat(
      "\n  ", absl::StrJoin(items.first(std::min(items.size(), kMost)), "\n  "),
      items.size() > kMost
          ? absl::StrCat("\n  and ", items.size() - kMost, " more")
          : "");
}

}  // namespace

std::vector<std::string> LoadInitialWeights(const Args& config,
                                            const StartSettings& start,
                                            const std::string& group,
                                            const Model& model,
                                            const Transform& transforms) {
  if (start.weights.empty()) return {};
  const TensorDict source = WithStatisticsRenumbered(
      WeightsOfGroup(start, group), transforms.Statistics());
  TensorsByName given = ByShortName(source);
  const std::string prefix = group.empty() ? "" : group + "'s ";
  std::vector<std::string> misfits;
  if (!source.Contains("policy")) misfits.push_back(MissingGroup(start, group));
  const at::NoGradGuard no_grad;
  // The policy comes first, and decides a trunk that the critic shares.
  std::set<const c10::TensorImpl*> loaded;
  for (const auto& [name, tensor] :
       ByShortName(WeightsOfModel(model, transforms))) {
    const auto saved = given.extract(name);
    const bool is_loaded = loaded.contains(tensor.unsafeGetTensorImpl());
    if (saved.empty()) {
      if (!is_loaded &&
          source.Contains(IsInPart(name, "value") ? "value" : "policy"))
        misfits.push_back(absl::StrCat(prefix, name, " is missing there"));
    } else if (saved.mapped().sizes() != tensor.sizes() ||
               saved.mapped().dtype() != tensor.dtype()) {
      misfits.push_back(absl::StrCat(prefix, name, " is ",
                                     ShapeOf(saved.mapped()), " there and ",
                                     ShapeOf(tensor), " here"));
    } else if (!is_loaded) {
      tensor.copy_(saved.mapped());
      loaded.insert(tensor.unsafeGetTensorImpl());
    } else if (!tensor.cpu().equal(saved.mapped())) {
      misfits.push_back(absl::StrCat(
          prefix, name, " is the critic's own there, and shared here"));
    }
  }
  for (const auto& [name, tensor] : given) {
    if (model.value != nullptr || !IsInPart(name, "value"))
      misfits.push_back(absl::StrCat(prefix, name, " has no place here"));
  }
  const std::string list = FirstAsLines(misfits);
  if (!misfits.empty() && !start.partial) {
    config.Refuse(
        "init_from",
        "has weights that do not fit; give this run the same model and "
        "transforms, or set init_partial=true to load only those that do:" +
            list);
  }
  if (loaded.empty() && source.Contains("policy"))
    config.Refuse("init_from", "has no weights that fit:" + list);
  return misfits;
}

}  // namespace tandem::internal
