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

#include "nlohmann/json.hpp"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/info_log.h"
#include "tandem/envs/core/out_of_process_env.h"
#include "tandem/envs/gym/recorded_batch.h"
#include "tandem/modules/core/global_generator.h"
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

class GymEnv final : public Env, public OutOfProcessEnv {
 public:
  explicit GymEnv(std::unique_ptr<PythonBatch> python)
      : Env(Batched(python->specs(), python->rows())),
        batch_(std::move(python)) {}

  std::optional<EnvSnapshot> Save() const override {
    const std::optional<std::string> bytes = batch_.Save();
    if (!bytes) return std::nullopt;
    return EnvSnapshot{
        .version = kSnapshotVersion,
        .state = TensorDict().Set("action_logs", BytesAsTensor(*bytes))};
  }

  void Load(const EnvSnapshot& snapshot) override {
    TORCH_CHECK(snapshot.version == kSnapshotVersion,
                "the snapshot has the version ", snapshot.version,
                ", but a Gymnasium environment's has ", kSnapshotVersion);
    batch_.Load(TensorAsBytes(snapshot.state.Get("action_logs")));
  }

  BoundEnv BindSending(const TensorDict& steps) override {
    const BoundEnv send = Senders(steps);
    const auto ahead = [this](const StepFunction& function) {
      return [this, function](int64_t t, const Context& context) {
        function(t, context);
        sent_ahead_ = true;
      };
    };
    return {ahead(send.step), ahead(send.reset_finished)};
  }

  void LimitWaits(double seconds) override {
    batch_.process().LimitWaits(seconds);
  }
  void Dismiss() override { batch_.process().HangUp(); }

  const PythonBatch& python() const { return batch_.python(); }

 private:
  static std::vector<Bytes> FlagsOf(const TensorDict& steps) {
    return BytesOf(steps.GetNested("next"),
                   std::vector<Key>{"done", "terminated", "truncated"});
  }

  BoundEnv Senders(const TensorDict& steps) {
    return {.step =
                [this, actions = BytesOf(steps, python().action_keys())](
                    int64_t t, const Context& context) {
                  SendStep(actions, t, ComingSeeds(context));
                },
            .reset_finished =
                [this, done = FlagsOf(steps)[0]](int64_t t,
                                                 const Context& context) {
                  if (context.worker_streams.coming_reset == nullptr &&
                      std::ranges::any_of(done[t], std::identity())) {
                    batch_.SendReset(done[t], Seeds(context.NewRowStreams()));
                  }
                }};
  }

  // Spares a step and a reset all calls into libtorch.
  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& /*carried*/) override {
    const BoundEnv send = Senders(steps);
    const std::vector<Bytes> flags = FlagsOf(steps);
    return {.step =
                [this, send, flags,
                 outputs =
                     BytesOf(steps.GetNested("next"), python().output_keys())](
                    int64_t t, const Context& context) {
                  if (!std::exchange(sent_ahead_, false)) send.step(t, context);
                  ReceiveStep(outputs, t, context);
                  std::ranges::transform(flags[1][t], flags[2][t],
                                         flags[0][t].begin(), std::bit_or());
                },
            .reset_finished =
                [this, send, done = flags[0],
                 clear = ClearAgentsFlags(specs(), steps),
                 observations = BytesOf(steps, python().observation_keys())](
                    int64_t t, const Context& context) {
                  if (!std::exchange(sent_ahead_, false))
                    send.reset_finished(t, context);
                  if (batch_.awaits_answer())
                    ReceiveReset(done[t], observations, t + 1, context);
                  clear(t, context);
                }};
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const at::Tensor bytes = mask.to(at::kByte).contiguous();
    const PythonBatch::Mask rows(bytes.const_data_ptr<uint8_t>(),
                                 bytes.nbytes());
    batch_.SendReset(rows, Seeds(context.NewRowStreams()));
    ReceiveReset(rows, BytesOfOneStep(observation, python().observation_keys()),
                 0, context);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    SendStep(BytesOfOneStep(input, python().action_keys()), 0, {});
    ReceiveStep(BytesOfOneStep(next, python().output_keys()), 0, context);
  }

  std::vector<uint32_t> Seeds(const RowStreams& streams) const {
    std::vector<uint32_t> seeds(batch());
    for (int64_t row = 0; row < batch(); ++row)
      seeds[row] = streams[row].Bits32();
    return seeds;
  }

  // Sent with the step, they save the reset a round trip.
  std::vector<uint32_t> ComingSeeds(const Context& context) const {
    if (context.worker_streams.coming_reset == nullptr) return {};
    Rng reset = *context.worker_streams.coming_reset;
    return Seeds({reset.Split(), context.first_row});
  }

  void ReceiveReset(PythonBatch::Mask mask,
                    const std::vector<Bytes>& observations, int64_t t,
                    const Context& context) {
    Receive(context);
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

  void SendStep(const std::vector<Bytes>& actions, int64_t t,
                std::vector<uint32_t> seeds) {
    const size_t rows = python().rows();
    std::string by_row;
    for (size_t row = 0; row < rows; ++row) {
      for (const Bytes& action : actions) {
        const size_t size = action[t].size() / rows;
        const auto own = action[t].subspan(row * size, size);
        by_row.append(own.begin(), own.end());
      }
    }
    batch_.SendStep(std::move(by_row), std::move(seeds));
  }

  void ReceiveStep(const std::vector<Bytes>& outputs, int64_t t,
                   const Context& context) {
    Receive(context);
    for (size_t i = 0; i < outputs.size(); ++i)
      std::ranges::copy(python().outputs()[i], outputs[i][t].begin());
  }

  void Receive(const Context& context) {
    batch_.Receive();
    if (context.info != nullptr)
      context.info->Append(python().info(), context.first_row);
  }

  // Saving starts new action logs, which nothing but a later Save can tell.
  mutable RecordedBatch batch_;
  bool sent_ahead_ = false;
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

std::string SpacesOf(const Env& env) {
  const auto* gym = dynamic_cast<const GymEnv*>(&env);
  return gym == nullptr ? "" : gym->python().spaces();
}

std::string SpacesOfAgent(const std::string& spaces, const std::string& agent) {
  if (spaces.empty()) return "";
  for (const nlohmann::ordered_json& own :
       nlohmann::ordered_json::parse(spaces).value(
           "agents", nlohmann::ordered_json::array())) {
    if (own.at("name") == agent) return own.dump();
  }
  return spaces;
}

}  // namespace tandem::internal
