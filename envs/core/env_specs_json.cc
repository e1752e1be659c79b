#include "tandem/envs/core/env_specs_json.h"

#include <string>
#include <vector>

#include "tandem/base/status.h"
#include "tandem/specs/spec_json.h"

namespace tandem::internal {
namespace {

nlohmann::ordered_json NamesOf(const Key& key) {
  return std::vector(key.names().begin(), key.names().end());
}

}  // namespace

nlohmann::ordered_json SpecsToJson(const EnvSpecs& specs) {
  const auto part = [](const Composite& composite) {
    return nlohmann::ordered_json::parse(ToJson(composite));
  };
  nlohmann::ordered_json masks = nlohmann::ordered_json::array();
  for (const auto& [action, mask] : specs.action_masks)
    masks.push_back({{"action", NamesOf(action)}, {"mask", NamesOf(mask)}});
  nlohmann::ordered_json own = nlohmann::ordered_json::array();
  for (const Key& key : specs.provenance.own) own.push_back(NamesOf(key));
  nlohmann::ordered_json all = {{"observation", part(specs.observation)},
                                {"action", part(specs.action)},
                                {"reward", part(specs.reward)},
                                {"done", part(specs.done)},
                                {"action_masks", masks},
                                {"own_observations", own}};
  for (const auto& [action, spec] : specs.provenance.clipped) {
    all["clipped_actions"].push_back(
        {{"action", NamesOf(action)},
         {"to", nlohmann::ordered_json::parse(ToJson(spec))}});
  }
  for (const Key& key : specs.provenance.central)
    all["critic_observations"].push_back(NamesOf(key));
  return all;
}

EnvSpecs SpecsFromJson(const nlohmann::json& all) {
  const auto part = [&](const char* name) {
    return OrThrow(CompositeFromJson(all.at(name).dump()));
  };
  const auto key = [](const nlohmann::json& names) {
    return Key(names.get<std::vector<std::string>>());
  };
  EnvSpecs specs = {.observation = part("observation"),
                    .action = part("action"),
                    .reward = part("reward"),
                    .done = part("done")};
  for (const nlohmann::json& masked : all.at("action_masks")) {
    specs.action_masks.emplace_back(key(masked.at("action")),
                                    key(masked.at("mask")));
  }
  for (const nlohmann::json& names :
       all.value("own_observations", nlohmann::json::array()))
    specs.provenance.own.push_back(key(names));
  for (const nlohmann::json& names :
       all.value("critic_observations", nlohmann::json::array()))
    specs.provenance.central.push_back(key(names));
  for (const nlohmann::json& clipped :
       all.value("clipped_actions", nlohmann::json::array())) {
    specs.provenance.clipped.emplace_back(
        key(clipped.at("action")),
        OrThrow(SpecFromJson(clipped.at("to").dump())));
  }
  return specs;
}

}  // namespace tandem::internal
