#include "tandem/envs/gym/gym_env.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/envs/gym/recorded_batch.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/core/info_log.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

constexpr int64_t kSnapshotVersion = 1;

using Bytes = RawSteps<uint8_t>;

std::vector<Bytes> BytesOf(const TensorDict& steps, std::span<const Key> keys) {
  std::vector<Bytes> all;
  for (const Key& key : keys) {
    const at::Tensor leaf = steps.Get(key);
    TORCH_CHECK(leaf.is_cpu() && leaf.is_contiguous(),
                "a Gymnasium environment needs ", key,
                " to be contiguous and on the CPU");
    all.emplace_back(
        leaf.view({leaf.numel()})
            .view(at::kByte)
            .view({leaf.size(0),
                   static_cast<int64_t>(leaf.nbytes()) / leaf.size(0)}));
  }
  return all;
}

// The same for data without a time dim, as step 0.
std::vector<Bytes> BytesOfOneStep(const TensorDict& data,
                                  std::span<const Key> keys) {
  const auto one_step = [](const at::Tensor& leaf) {
    return leaf.cpu().contiguous().unsqueeze(0);
  };
  return BytesOf(
      data.Select(std::vector(keys.begin(), keys.end())).Apply(one_step, {1}),
      keys);
}

class GymEnv final : public Env {
 public:
  explicit GymEnv(std::unique_ptr<PythonBatch> python)
      : Env(Batched(python->specs(), python->rows())),
        batch_(std::move(python)) {}

  std::optional<EnvSnapshot> Save() const override {
    const std::optional<std::string> bytes = batch_.Save();
    if (!bytes) return std::nullopt;
    return EnvSnapshot{
        .version = kSnapshotVersion,
        .state = TensorDict().Set("trails", BytesAsTensor(*bytes))};
  }

  void Load(const EnvSnapshot& snapshot) override {
    TORCH_CHECK(snapshot.version == kSnapshotVersion,
                "the snapshot has the version ", snapshot.version,
                ", but a Gymnasium environment's has ", kSnapshotVersion);
    batch_.Load(TensorAsBytes(snapshot.state.Get("trails")));
  }

 private:
  const PythonBatch& python() const { return batch_.python(); }

  // Spares a step and a reset all calls into libtorch.
  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& /*carried*/) override {
    const TensorDict next = steps.GetNested("next");
    const std::vector<Bytes> flags =
        BytesOf(next, std::vector<Key>{"done", "terminated", "truncated"});
    return {.step =
                [this, flags, actions = BytesOf(steps, python().action_keys()),
                 outputs = BytesOf(next, python().output_keys())](
                    int64_t t, const Context& context) {
                  StepRows(actions, outputs, t, context);
                  std::ranges::transform(flags[1][t], flags[2][t],
                                         flags[0][t].begin(), std::bit_or());
                },
            .reset_finished =
                [this, done = flags[0],
                 observations = BytesOf(steps, python().observation_keys())](
                    int64_t t, const Context& context) {
                  if (std::ranges::any_of(done[t], std::identity()))
                    ResetRows(done[t], observations, t + 1, context);
                }};
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const at::Tensor rows = mask.to(at::kByte).contiguous();
    ResetRows({rows.const_data_ptr<uint8_t>(), rows.nbytes()},
              BytesOfOneStep(observation, python().observation_keys()), 0,
              context);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    StepRows(BytesOfOneStep(input, python().action_keys()),
             BytesOfOneStep(next, python().output_keys()), 0, context);
  }

  void ResetRows(PythonBatch::Mask mask, const std::vector<Bytes>& observations,
                 int64_t t, const Context& context) {
    const RowStreams streams = context.NewRowStreams();
    std::vector<uint32_t> seeds(mask.size());
    for (int64_t row = 0; row < std::ssize(mask); ++row)
      seeds[row] = streams[row].Bits32();
    batch_.Reset(mask, seeds);
    Report(context);
    for (size_t i = 0; i < observations.size(); ++i) {
      const std::string_view given = python().outputs()[i];
      const size_t size = given.size() / mask.size();
      for (size_t row = 0; row < mask.size(); ++row) {
        if (mask[row] == 0) continue;
        std::ranges::copy(given.substr(row * size, size),
                          observations[i][t].subspan(row * size).begin());
      }
    }
  }

  void StepRows(const std::vector<Bytes>& actions,
                const std::vector<Bytes>& outputs, int64_t t,
                const Context& context) {
    const size_t rows = python().rows();
    std::string by_row;
    for (size_t row = 0; row < rows; ++row) {
      for (const Bytes& action : actions) {
        const size_t size = action[t].size() / rows;
        const auto own = action[t].subspan(row * size, size);
        by_row.append(own.begin(), own.end());
      }
    }
    batch_.Step(by_row);
    Report(context);
    for (size_t i = 0; i < outputs.size(); ++i)
      std::ranges::copy(python().outputs()[i], outputs[i][t].begin());
  }

  void Report(const Context& context) const {
    if (context.info != nullptr)
      context.info->Append(python().info(), context.first_row);
  }

  // Saving starts new trails, which nothing but a later Save can tell.
  mutable RecordedBatch batch_;
};

}  // namespace

std::unique_ptr<Env> MakeGymEnv(std::string_view id, const Args& args,
                                const PythonOptions& python, int64_t batch,
                                at::Device device) {
  if (!device.is_cpu()) {
    throw ArgError("a Gymnasium environment runs on the CPU, not on " +
                   device.str());
  }
  TORCH_CHECK(batch > 0, "a batch needs at least one environment, not ", batch);
  return std::make_unique<GymEnv>(std::make_unique<PythonBatch>(
      id, args, python, batch, SeedFromGlobalGenerator().Bits32()));
}

}  // namespace tandem::internal
