#ifndef TANDEM_TRAINERS_REPLICA_REPLICA_H_
#define TANDEM_TRAINERS_REPLICA_REPLICA_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/replica/model_trainer.h"

namespace tandem::internal {

// All that a run trains, of which each slice has an identical copy: the models,
// the transforms' statistics, and the algorithm's state. Methods throw.
class Replica {
 public:
  // `settings` must outlive the result.
  static std::unique_ptr<Replica> Make(const Args& config,
                                       const Settings& settings,
                                       const EnvDescription& env,
                                       int64_t decay_frames,
                                       const Learners& learners);
  virtual ~Replica() = default;

  // A call of all slices, each with its own rows. `on_host` gives those rows'
  // entries under host_keys().
  virtual Metrics Update(const Round& round,
                         c10::function_ref<TensorDict()> on_host,
                         int64_t update) = 0;
  virtual std::vector<Key> host_keys() const = 0;

  // Those that Update reads, or none if it may read any.
  virtual std::vector<Key> RolloutKeys() const = 0;

  // Nothing until a gradient step has been taken. A later one may add to them.
  std::optional<std::vector<GeneralPath>> GeneralPaths() const;

  // A sentence for each running normaliser that does not reach replayed steps.
  std::set<std::string> StaleNormalisers() const;

  // The weights that init_from has not loaded.
  std::vector<std::string> Misfits() const;

  // What has stopped being finite, if anything has. It is the same for all
  // slices.
  std::optional<std::string> Divergence(const Metrics& metrics) const;

  // Not copies: what actors need, the policies' under "policy" beside "value",
  // and the buffers among those.
  virtual TensorDict ForActors() const = 0;
  virtual TensorDict AllWeights() const = 0;
  TensorDict Buffers() const;

  virtual TensorDict Save() const = 0;
  virtual void Load(const TensorDict& state) = 0;

  // This slice's own: one for each model, or none.
  std::vector<ReplayBuffer*> replays() const;

  // In this process, for a job that is all on the CPU.
  virtual Evaluation Evaluate(const EvaluationOptions& options) const = 0;

 protected:
  // The stream of one update on this slice.
  static Rng StreamOfUpdate(const Job& job, const Learners& learners,
                            int64_t update);

 private:
  virtual std::span<const ModelTrainer> trainers() const = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_REPLICA_H_
