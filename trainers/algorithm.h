// Algorithm: the interface of an RL algorithm, and its registration by id. An
// algorithm is only the learner's update. Collecting, checkpoints, metrics and
// evaluation are shared by all algorithms. docs/guides/custom_algorithm.md is
// the guide.

#ifndef TANDEM_TRAINERS_ALGORITHM_H_
#define TANDEM_TRAINERS_ALGORITHM_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/at_startup.h"
#include "tandem/base/rng.h"
#include "tandem/modules/model.h"
#include "tandem/tensordict/tensordict.h"
#include "tandem/trainers/learners.h"

namespace tandem {

class ReplayBuffer;
class Transform;

namespace internal {

// What the pieces of an algorithm have to tell its run.
struct AlgorithmNotes {
  // Whether it has a GradientStep, and whether any has run.
  bool has_head = false;
  bool stepped = false;
  // What those have found.
  std::vector<GeneralPath> general;
  std::vector<std::string> stale_normalisers;
  // The run calls these after each update, in any order. The key is the piece
  // that gave one, which erases it when it is destroyed.
  std::map<const void*, std::function<void()>> after_update;
};

}  // namespace internal

struct Round {
  // This learner's part, [environments, steps].
  TensorDict rollout;
  // The job's frame count over all learners, before and after this round.
  int64_t frames_before = 0;
  int64_t frames = 0;
};

// Updates the model from a round of data.
class Algorithm {
 public:
  virtual ~Algorithm() = default;

  // All randomness must come from `rng`. Every learner must end with the same
  // parameters and metrics. A metric that is not finite ends the run.
  virtual Metrics Update(const Round& round, Rng& rng) = 0;

  // The state between updates, except the model and the replay buffer.
  // Checkpoints hold rank 0's, and every learner loads that.
  virtual TensorDict Save() const = 0;
  virtual void Load(const TensorDict& state) = 0;

  // This learner's own buffer, if it has one, which checkpoints then hold.
  virtual ReplayBuffer* replay() { return nullptr; }

  // The rollout entries that Update reads, so that actors can leave out the
  // rest. Empty means all. If it includes {"collector", "mask"}, multi-agent
  // rollouts are padded; see docs/agents.md.
  virtual std::vector<Key> RolloutKeys() const { return {}; }
};

struct AlgorithmInputs {
  EnvSpecs specs;
  // On the learner's device.
  Model model;
  // The whole config. The factory must read every key that it supports, since
  // an unread key is an error.
  Args config;
  Learners learners;
  int64_t unroll_length = 1;
  // The number of environments in a round: of this learner, and of the learner
  // with the fewest.
  int64_t own_envs = 1;
  int64_t fewest_envs = 1;

  // The horizon for schedules.
  int64_t decay_frames = 1;

  // The environment's transforms, with the run's current statistics. May be
  // null.
  std::shared_ptr<Transform> transforms;
  // Internal.
  std::shared_ptr<internal::AlgorithmNotes> notes =
      std::make_shared<internal::AlgorithmNotes>();
};

// It throws ArgError for a model or a config that the algorithm cannot serve.
using AlgorithmFactory =
    std::function<std::unique_ptr<Algorithm>(const AlgorithmInputs&)>;

// `model` is the default of model.id. With the id of a built-in algorithm,
// yours takes its place.
void RegisterAlgorithm(std::string_view id, AlgorithmFactory factory,
                       std::string_view model = "actor_critic");

template <typename Type>
void RegisterAlgorithm(std::string_view id,
                       std::string_view model = "actor_critic") {
  RegisterAlgorithm(
      id,
      [](const AlgorithmInputs& inputs) {
        return std::make_unique<Type>(inputs);
      },
      model);
}

// Registers, before `main`, a type that is constructed from AlgorithmInputs. A
// third argument names its model. A cc_library that holds this needs
// `alwayslink = True`.
#define TANDEM_REGISTER_ALGORITHM(id, Type, ...) \
  TANDEM_INTERNAL_AT_STARTUP(                    \
      ::tandem::RegisterAlgorithm<Type>(id __VA_OPT__(, ) __VA_ARGS__))

namespace internal {

struct AlgorithmEntry {
  AlgorithmFactory factory;
  std::string model;
  bool is_built_in = false;
};

// In alphabetical order.
std::vector<std::string> AlgorithmIds();
AlgorithmEntry FindAlgorithm(std::string_view id);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_TRAINERS_ALGORITHM_H_
