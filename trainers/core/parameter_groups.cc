#include "tandem/trainers/core/parameter_groups.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "tandem/base/arg_lists.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/holds.h"

namespace tandem::internal {
namespace {

constexpr size_t kMostGroups = 64;
constexpr Args::Range kRange = {.min = 0, .max = 1e6};

// For every start of a parameter's name, those that have it.
std::map<std::string, TensorDict> PartsOf(const TensorDict& named) {
  std::map<std::string, TensorDict> parts;
  for (const auto& [key, tensor] : named.Leaves()) {
    std::string part;
    for (const auto& name : key.names()) {
      absl::StrAppend(&part, part.empty() ? "" : "/", name);
      parts[part].Set(key, tensor);
    }
  }
  return parts;
}

TensorDict NamedBy(const Args& group,
                   const std::map<std::string, TensorDict>& parts) {
  const std::vector<std::string> names = group.GetTexts("parameters");
  if (names.empty())
    group.Refuse("parameters", "must name a part of the model, such as policy");
  TensorDict parameters;
  for (const std::string& name : names) {
    if (!parts.contains(name)) {
      std::vector<std::string> known;
      known.reserve(parts.size());
      for (const auto& [part, tensors] : parts) known.push_back(part);
      group.Refuse("parameters", absl::StrCat("has ", Quoted(name),
                                              ", which is no part of the model",
                                              Alternatives(name, known)));
    }
    for (const auto& [key, tensor] : parts.at(name).Leaves())
      parameters.Set(key, tensor);
  }
  return parameters;
}

}  // namespace

std::vector<AdamGroup> ReadParameterGroups(const Args& section, double rate,
                                           const Model& model,
                                           const TensorDict& trained) {
  TensorDict of_model = TensorDict().Set("policy", model.policy->Parameters());
  if (model.value != nullptr) of_model.Set("value", model.value->Parameters());
  std::map<std::string, TensorDict> parts = PartsOf(of_model);
  TensorDict others;
  for (const auto& [key, tensor] : trained.Leaves()) {
    if (!Holds(of_model, tensor)) others.Set(key, tensor);
  }
  parts.merge(PartsOf(others));

  const double decay = section.Get("weight_decay", 0.0, kRange);
  std::vector<AdamGroup> groups;
  for (const Args& group :
       ListOfSections(section, "groups", "group",
                      "{parameters: value, lr: 0.001}", kMostGroups)) {
    const TensorDict parameters = NamedBy(group, parts);
    const bool is_hidden =
        std::ranges::all_of(parameters.Leaves(), [&](const auto& leaf) {
          return std::ranges::any_of(groups, [&](const AdamGroup& earlier) {
            return Holds(earlier.parameters, leaf.second);
          });
        });
    if (is_hidden) {
      group.Refuse("parameters",
                   "has only what earlier groups have taken; put this group "
                   "before them");
    }
    const double own_rate = group.Get("lr", rate, kRange);
    if (rate == 0 && own_rate > 0) {
      group.Refuse("lr",
                   "follows optimizer.lr in proportion, so that must not be 0; "
                   "to hold the other parameters still, use freeze");
    }
    groups.push_back(
        {.parameters = parameters,
         .lr_scale = rate == 0 ? 1 : own_rate / rate,
         .weight_decay = group.Get("weight_decay", decay, kRange)});
  }
  groups.push_back({.parameters = of_model, .weight_decay = decay});
  return groups;
}

}  // namespace tandem::internal
