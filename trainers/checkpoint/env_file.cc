#include "tandem/trainers/checkpoint/env_file.h"

#include <initializer_list>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/files/file.h"
#include "tandem/base/text.h"
#include "tandem/envs/core/env_specs_json.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/trainers/config/file_names.h"

namespace tandem::internal {
namespace {

constexpr int64_t kEnvFileVersion = 1;
constexpr int kEnvFileDepth = 200;

}  // namespace

EnvSpecs SpecsOfFirst(EnvSpecs specs) {
  for (Composite* part : std::initializer_list<Composite*>{
           &specs.observation, &specs.action, &specs.reward, &specs.done}) {
    *part = Index(part->To(at::kCPU), {0});
  }
  return specs;
}

std::string EnvFileOf(const EnvDescription& env) {
  // The spaces stay a text, which keeps the order of their keys.
  return JsonText(nlohmann::ordered_json(
      {{"format_version", kEnvFileVersion},
       {"specs", SpecsToJson(SpecsOfFirst(env.OnHost().specs))},
       {"spaces", env.spaces}}));
}

std::optional<EnvDescription> ReadEnvFile(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / kEnvFile)) return std::nullopt;
  const File file = File::Open(folder / kEnvFile);
  if (std::cmp_greater(file.size(), kMaxJsonBytes)) return std::nullopt;
  try {
    const Json all =
        ParseJson(file.Read(0, file.size()), nullptr, kEnvFileDepth);
    if (all.at("format_version") != kEnvFileVersion) {
      file.Fail(absl::StatusCode::kUnimplemented,
                "it has a later format than this build reads");
    }
    return EnvDescription{Batched(SpecsFromJson(all.at("specs")), 1),
                          all.at("spaces")};
  } catch (const Json::exception& error) {
    file.Fail(
        absl::StatusCode::kDataLoss,
        absl::StrCat("it is damaged; without it, the environment is built: ",
                     Printable(error.what())));
  }
}

}  // namespace tandem::internal
