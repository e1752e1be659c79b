#include "tandem/modules/models/inputs.h"

#include <c10/util/accumulate.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/specs/spec_ops.h"

namespace tandem::internal {
namespace {

std::vector<std::string> DefaultInputs(
    const EnvSpecs& specs, const std::vector<std::pair<Key, Spec>>& all) {
  std::vector<std::string> chosen;
  std::vector<std::string> masks;
  for (const auto& [key, spec] : all) {
    if (!IsBookkeeping(key, specs) &&
        std::ranges::count(specs.provenance.central, key) == 0)
      (IsMask(key, specs) ? masks : chosen).push_back(key.ToString());
  }
  if (chosen.empty()) chosen = masks;
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

std::vector<std::pair<Key, Spec>> ObservationsOfOne(const EnvSpecs& specs) {
  std::vector<std::pair<Key, Spec>> all;
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    if (c10::multiply_integers(spec.shape()) > 0)
      all.emplace_back(key, Index(spec, {0}));
  }
  return all;
}

std::vector<std::pair<Key, Spec>> ReadInputs(const EnvSpecs& specs,
                                             const Args& args,
                                             const std::string& name) {
  const std::vector<std::pair<Key, Spec>> all = ObservationsOfOne(specs);
  std::vector<std::string> paths;
  paths.reserve(all.size());
  for (const auto& [key, spec] : all) paths.push_back(key.ToString());
  std::vector<std::string> chosen = args.GetTexts(name);
  if (chosen.empty()) {
    chosen = DefaultInputs(specs, all);
    if (chosen.empty()) {
      args.Refuse(name,
                  "must name an observation, and the environment has none to "
                  "take by default");
    }
    args.MarkRead({.name = name, .items = chosen, .is_list = true});
  }
  std::vector<std::pair<Key, Spec>> inputs;
  for (const std::string& path : chosen) {
    const auto found = std::ranges::find(paths, path);
    if (found == paths.end()) {
      args.Refuse(
          name, absl::StrCat("has ", Quoted(path), ", which is no observation",
                             Alternatives(path, paths)));
    }
    inputs.push_back(all[found - paths.begin()]);
  }
  return inputs;
}

}  // namespace tandem::internal
