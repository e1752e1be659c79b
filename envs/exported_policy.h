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

// Acts as a policy that `tandem export` has written, for a batch of
// environments of the caller's. It applies the run's transforms, and keeps
// their state and the model's. A model or a transform of your own must be
// linked in. Not thread-safe.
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

  // The actions for the next observation of each row, both on the CPU and as
  // the specs have them; `observation` may hold other entries too, and may lack
  // those that only the critic reads. `is_init` (bool, one for each row) says
  // where that begins an episode, as all do in the first call. Throws if they
  // do not fit.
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
