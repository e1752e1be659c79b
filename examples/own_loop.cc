// A network, a loss and a training loop of your own, fed by two actor
// processes. Under torchrun or srun, each process is one of several learners.
//
//   ./bazelw run //examples:own_loop

#include <ATen/ops/zeros_like.h>
#include <torch/nn/module.h>
#include <torch/nn/modules/linear.h>

#include <cstdint>
#include <iostream>
#include <memory>

#include "tandem/base/init.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/members.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/adam.h"

namespace {

struct Network : torch::nn::Module {
  Network(int64_t inputs, int64_t actions)
      : hidden(register_module("hidden", torch::nn::Linear(inputs, 32))),
        head(register_module("head", torch::nn::Linear(32, actions))) {}

  at::Tensor forward(const at::Tensor& observation) {
    return head(hidden(observation).tanh());
  }

  torch::nn::Linear hidden;
  torch::nn::Linear head;
  TANDEM_MEMBERS(hidden, head);
};

// Registered, since actors are copies of this program and build it too.
tandem::Model MakePolicy(const tandem::EnvSpecs& specs,
                         const tandem::Args& /*args*/) {
  const auto network =
      std::make_shared<Network>(specs.observation["observation"].shape().back(),
                                specs.action["action"].categories());
  return {.policy = tandem::Sequential(
              {tandem::Wrap(network, {"observation"}, {"logits"}),
               tandem::SampleCategorical("logits", "action")})};
}
TANDEM_REGISTER_MODEL("mine", MakePolicy);

// REINFORCE: an action becomes less likely the sooner the pole fell after it.
at::Tensor Loss(tandem::TensorDictModule& policy, tandem::TensorDict data) {
  const at::Tensor fell = data[{"next", "terminated"}].squeeze(-1);
  const at::Tensor ended = data[{"next", "done"}].squeeze(-1);
  const at::Tensor blame = at::zeros_like(fell, at::kFloat).copy_(fell);
  for (int64_t t = blame.size(1) - 2; t >= 0; --t) {
    blame.select(1, t).add_(
        blame.select(1, t + 1).masked_fill(ended.select(1, t), 0), 0.95);
  }
  const at::Tensor actions = data["action"];
  return policy.ActionDistribution(data, {})
      ->LogProb(actions)
      .mul(blame.sub(blame.mean()))
      .mean();
}

absl::Status Train(tandem::Group& learners) {
  const tandem::Job job = {.env_id = "CartPole-v1", .model_id = "mine"};
  const auto collector = tandem::DistributedCollector::Create(
      job, {.count = 2}, {.group = &learners});
  if (!collector.ok()) return collector.status();

  const tandem::ModulePtr policy =
      tandem::MakeModel(job.model_id, tandem::MakeEnv(job.env_id)->specs(),
                        job.model_args, tandem::Rng(job.seed))
          .policy;
  tandem::Adam adam(policy->Parameters());
  for (int round = 0; round < 20; ++round) {
    absl::Status status = (*collector)->Publish(Weights(*policy));
    const absl::StatusOr<tandem::TensorDict> data = (*collector)->Next();
    status.Update(data.status());
    if (!status.ok()) return status;

    adam.ZeroGrad();
    Loss(*policy, *data).div(learners.size()).backward();
    const at::Tensor falls = data->Get({"next", "terminated"}).sum();
    status.Update(learners.AllReduce(adam.Gradients()));
    status.Update(learners.AllReduce(falls));
    if (!status.ok()) return status;
    adam.Step(/*learning_rate=*/0.02);
    if (learners.rank() == 0) {
      std::cout << "round " << round << ": " << falls.item<int>()
                << " poles fell\n";
    }
  }
  return learners.Leave();
}

absl::Status JoinAndTrain() {
  const absl::StatusOr<tandem::GroupOptions> options = tandem::FromLauncher();
  if (!options.ok()) return options.status();
  const auto learners = tandem::Group::Join(*options);
  return learners.ok() ? Train(**learners) : learners.status();
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a misused tensor may abort.
int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  const absl::Status status = JoinAndTrain();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
