// A training loop of your own, fed by two actor processes:
//
//   ./bazelw run //examples:own_loop

#include <iostream>

#include "tandem/base/init.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/gae.h"
#include "tandem/objectives/ppo_loss.h"

namespace {

absl::Status Train() {
  const tandem::Job job = {.env_id = "CartPole-v1"};
  const auto collector =
      tandem::DistributedCollector::Create(job, {.count = 2});
  if (!collector.ok()) return collector.status();

  const tandem::Model model =
      tandem::MakeModel(job.model_id, tandem::MakeEnv(job.env_id)->specs(),
                        job.model_args, tandem::Rng(job.seed));
  tandem::Adam adam(tandem::TensorDict()
                        .Set("policy", model.policy->Parameters())
                        .Set("value", model.value->Parameters()));

  for (int round = 0; round < 20; ++round) {
    absl::Status published = (*collector)->Publish(Weights(*model.policy));
    if (!published.ok()) return published;
    absl::StatusOr<tandem::TensorDict> data = (*collector)->Next();
    if (!data.ok()) return data.status();

    Gae(*model.value, *data);
    for (int epoch = 0; epoch < 10; ++epoch) {
      adam.ZeroGrad();
      PpoLoss(*model.policy, *model.value, *data)["loss"].backward();
      adam.Step(/*learning_rate=*/3e-3);
    }
    std::cout << "round " << round << ": "
              << data->Get({"next", "terminated"}).sum().item<int>()
              << " poles fell\n";
  }
  return absl::OkStatus();
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a misused tensor may abort.
int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  const absl::Status status = Train();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
