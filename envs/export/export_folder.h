// What `tandem export` writes; docs/export.md has the format. Failures are
// StatusErrors.

#ifndef TANDEM_ENVS_EXPORT_EXPORT_FOLDER_H_
#define TANDEM_ENVS_EXPORT_EXPORT_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

struct Export {
  static constexpr int64_t kFormatVersion = 1;

  std::string env_id;
  Args env_args;
  Args env_python;
  // These two are only written: what SpacesOf gives, and the agents of a group.
  std::string env_spaces;
  std::vector<std::string> agents;
  // Empty unless the environment has several agents.
  std::string group;
  // Of one environment, before the transforms.
  EnvSpecs specs;
  // The config's sections env.transforms and model.
  Args transforms;
  Args model;
  // As ActingWeights.
  TensorDict weights;
  // Only written: the bytes of policy.onnx, if there is to be one.
  std::string onnx;

  // An older export there is replaced as a whole, and a folder with anything
  // else is refused.
  void Write(const std::filesystem::path& folder) const;
  // Likewise for a folder that has one under each of these names.
  static void WriteEach(const std::map<std::string, Export>& exports,
                        const std::filesystem::path& folder);
  static Export Read(const std::filesystem::path& folder);
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_EXPORT_EXPORT_FOLDER_H_
