// Plays with a policy that `tandem export` has written. Nothing of training or
// of the distributed layer is linked in.
//
//   ./bazelw run //examples:exported_policy -- "$PWD/policy"

#include "tandem/envs/exported_policy.h"

#include <exception>
#include <iostream>

#include "tandem/envs/registry.h"

namespace {

constexpr int64_t kEpisodes = 100;

double MeanReturn(tandem::ExportedPolicy& policy) {
  // Your own simulator or robot would take the place of this.
  const auto env =
      tandem::MakeEnv(policy.env_id(), {.batch = kEpisodes,
                                        .args = policy.env_args(),
                                        .python = policy.env_python()});
  tandem::Rng rng(0);
  const tandem::Context context = {.rng = &rng};
  tandem::TensorDict step = env->Reset(context);
  at::Tensor is_init = step["done"].logical_not();
  // Only each row's first episode counts.
  at::Tensor playing = is_init;
  double sum = 0;
  while (playing.any().item<bool>()) {
    step = env->Step(step.Update(policy.Act(step, is_init)), context);
    sum += step[{"next", "reward"}].mul(playing).sum().item<double>();
    is_init = step[{"next", "done"}];
    playing = playing.logical_and(is_init.logical_not());
    step = env->Advance(step, context);
  }
  return sum / kEpisodes;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: exported_policy EXPORT_DIR\n";
    return 2;
  }
  const auto policy = tandem::ExportedPolicy::Load(argv[1], kEpisodes);
  if (!policy.ok()) {
    std::cerr << policy.status().message() << '\n';
    return 1;
  }
  std::cout << "mean return: " << MeanReturn(**policy) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
