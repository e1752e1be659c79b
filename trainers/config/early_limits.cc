#include "tandem/trainers/config/early_limits.h"

#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/distributed/learner/index_range.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/modules/models/inputs.h"
#include "tandem/modules/models/model_ids.h"

namespace tandem::internal {
namespace {

// Of the matrices between the layers that a built-in model's option lists.
void CheckLayerBytes(const Args& config, const Args::Entry& widths) {
  double bytes = 0;
  double before = 0;
  for (const std::string& item : widths.items) {
    const double width = ParseNumber(item).value_or(0);
    bytes += before * width * sizeof(float);
    before = width;
  }
  if (bytes >= kMaxPayload) {
    config.Refuse(
        widths.name,
        absl::StrCat("would take ", bytes / (1 << 20),
                     " MiB of weights, and a model may have less than 1 GiB"));
  }
}

// `bytes` are those of one step of a shard.
void CheckStepBytes(const Settings& settings, int64_t bytes) {
  const Job& job = settings.job;
  const GroupOptions& learners = settings.learners;
  CheckSizes(job,
             ShardsOfRank(learners.rank, learners.size, job.shards).count *
                 (learners.local_rank + 1),
             bytes * job.unroll_length, 0);
}

}  // namespace

void CheckEarlyLimits(const Args& config, const Settings& settings) {
  const Job& job = settings.job;
  if (IsBuiltInModel(job.model_id)) {
    for (const Args::Entry& entry : config.Given()) {
      if (entry.name.starts_with("model.") && entry.name.ends_with("hidden"))
        CheckLayerBytes(config, entry);
    }
  }
  // A reward, six flags, and a byte each for two observations and an action.
  constexpr int64_t kLeastFrameBytes = 13;
  CheckStepBytes(settings, kLeastFrameBytes * job.envs_per_shard);
}

void CheckEarlyLimits(const EnvSpecs& specs, const Settings& settings) {
  const Job& job = settings.job;
  // With inputs for each side, the common ones may go unread.
  if (!IsBuiltInModel(job.model_id) || !AgentsIn(specs).empty() ||
      std::ranges::any_of(job.model_args.Given(), [](const Args::Entry& entry) {
        return entry.name.ends_with("actor.inputs");
      })) {
    return;
  }
  // A copy, since a run records its options in the order in which they are
  // read.
  Args config;
  for (const Args::Entry& entry : job.model_args.Given()) {
    config.Set(
        {"model." + entry.name, entry.items, entry.is_list, entry.place});
  }
  int64_t bytes = 0;
  for (const auto& [key, spec] :
       ReadInputs(specs, config.Section("model"), "inputs")) {
    bytes += c10::multiply_integers(spec.shape()) *
             static_cast<int64_t>(c10::elementSize(spec.dtype()));
  }
  // Before a step and after it.
  CheckStepBytes(settings, 2 * bytes * job.envs_per_shard);
}

}  // namespace tandem::internal
