#ifndef TANDEM_ENVS_EXPORTED_POLICY_H_
#define TANDEM_ENVS_EXPORTED_POLICY_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "tandem/base/args.h"
#include "tandem/modules/context.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Runs a policy that `tandem export` has written, on a batch of your
// environments. It applies the run's transforms, and keeps their state and the
// recurrent state. A custom model or transform must be linked in. Not
// thread-safe.
class ExportedPolicy {
 public:
  static absl::StatusOr<std::unique_ptr<ExportedPolicy>> Load(
      const std::filesystem::path& folder, int64_t batch = 1);
  ~ExportedPolicy();

  // The environment that it was trained in, and its batched specs without the
  // transforms.
  const std::string& env_id() const;
  const Args& env_args() const;
  const Args& env_python() const;
  const EnvSpecs& specs() const;

  // Returns the actions for `observation`. Both are on the CPU, and follow
  // specs(). `observation` may have extra entries, and may lack those that only
  // the critic reads. `is_init` (bool, one for each row) marks the rows that
  // begin an episode, as all do in the first call. Throws if the inputs violate
  // the specs.
  TensorDict Act(const TensorDict& observation, const at::Tensor& is_init,
                 const Context& context = {
                     .actions = ActionMode::kDeterministic,
                     .worker_streams = {}});

 private:
  struct State;
  explicit ExportedPolicy(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace tandem

#endif  // TANDEM_ENVS_EXPORTED_POLICY_H_
