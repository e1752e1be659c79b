// Env: the base class of batched environments. MakeEnv (registry.h) builds one
// by id. To write a small simulator, plain_env.h is easier.

#ifndef TANDEM_ENVS_ENV_H_
#define TANDEM_ENVS_ENV_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tandem/envs/info.h"
#include "tandem/modules/context.h"
#include "tandem/modules/module.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class Env;

namespace internal {

struct FlagKeys;

// The work of step t in a collector's buffers.
struct BoundEnv {
  // Fills in "next" at t.
  StepFunction step;
  // Starts an episode in the rows that were done at t, and overwrites their
  // observation at t + 1.
  StepFunction reset_finished;

  // Which entries of a step it reads. Its own are those in its specs.
  enum class Reads : uint8_t { kActions, kOwnEntries, kAnything };
  Reads reads = Reads::kActions;
  std::vector<GeneralPath> general;
};

// `steps` has the batch size [time, batch] and every entry of a step. `carried`
// are the keys in "next" that the policy writes before each step. The
// environment must outlive the result.
BoundEnv Bind(Env& env, const TensorDict& steps,
              const std::vector<Key>& carried);

// The same by calling DoStep and DoReset, which serves any environment.
BoundEnv BindStepAndReset(Env& env, const TensorDict& steps,
                          const std::vector<Key>& carried);

// Notes in its specs that all observations so far are its own.
void ClaimObservations(Env& env);

// Runs `load`, which loads a snapshot into an environment. One that finds that
// it cannot get back there throws a StatusError with the code DataLoss, and
// then needs a reset. Returns that reason, or an empty text.
std::string TryLoading(c10::function_ref<void()> load);

}  // namespace internal

// The state from which an environment continues exactly. `version` is the
// environment's own version number for the layout of `state`.
struct EnvSnapshot {
  int64_t version = 1;
  TensorDict state;
};

// A batch of environments that read and write TensorDicts. Derive from it for a
// simulator that is heavy, already batched, or on a GPU.
//
// One step's container holds:
//
//   observation, action, done, terminated, truncated          at time t
//   next/{observation, reward, done, terminated, truncated}   at time t + 1
//
// At an episode's end, next/observation is the final observation, and not the
// first of the new episode. Not thread-safe.
class Env {
 public:
  Env(const Env&) = delete;
  Env& operator=(const Env&) = delete;
  virtual ~Env();

  // The specs include the batch dim.
  const EnvSpecs& specs() const { return specs_; }
  int64_t batch() const { return specs_.done.shape().front(); }

  // None if the entries may be on different devices.
  std::optional<at::Device> device() const {
    return specs_.observation.device();
  }

  // Starts an episode in every row, and returns the observation with cleared
  // flags.
  TensorDict Reset(const Context& context = {});

  // Starts an episode where `mask` (bool, one for each row) is true. Returns a
  // container like `current` in which only those rows of the observation and
  // the flags differ.
  TensorDict Reset(const at::Tensor& mask, const TensorDict& current,
                   const Context& context = {});

  // Writes an action that is drawn from its spec, within any mask, and returns
  // `data`.
  TensorDict RandomAction(TensorDict data, const Context& context = {}) const;

  // Reads the action from `data`, and any state that the policy has left in its
  // "next". Sets the entries of "next" to new tensors, and returns `data`.
  TensorDict Step(TensorDict data, const Context& context = {});

  // Returns the input of the step after `stepped`: its "next", with the
  // finished rows reset. In TorchRL this is step_mdp, followed by that reset.
  TensorDict Advance(const TensorDict& stepped, const Context& context = {});

  // Optional. Without Save and Load, episodes restart when their shard moves to
  // another actor or the run resumes, so the run is not reproducible through
  // faults. A snapshot must not share tensors with the live state.
  virtual std::optional<EnvSnapshot> Save() const { return std::nullopt; }
  virtual void Load(const EnvSnapshot& snapshot);

  // For a simulator on a GPU: return true to let a collector run it without
  // synchronising. DoReset is then called after every step, also with an
  // all-false mask, and must not branch on the mask. If the whole snapshot is
  // on the device too, entire steps are captured: see docs/devices.md.
  virtual bool ResetsEveryStep() const { return false; }

 protected:
  // `specs` must have the batch dim: see Batched.
  explicit Env(EnvSpecs specs);

  // Throws unless each action has its spec's shape and dtype.
  void CheckActions(const TensorDict& data) const;

 private:
  friend internal::BoundEnv internal::Bind(Env& env, const TensorDict& steps,
                                           const std::vector<Key>& carried);
  friend internal::BoundEnv internal::BindStepAndReset(
      Env& env, const TensorDict& steps, const std::vector<Key>& carried);
  friend void internal::ClaimObservations(Env& env);

  // Both get a container of zeros shaped by the specs, and may write into its
  // tensors or set others. Randomness must come from the context, best from its
  // NewRowStreams. To log metrics, call ReportInfo (info.h).

  // Starts an episode in the rows where `mask` (bool, [batch]) is true, and
  // writes their observation. Other rows of `observation` are ignored.
  virtual void DoReset(const at::Tensor& mask, TensorDict& observation,
                       const Context& context) = 0;

  // Writes the observation, the reward, "terminated" and "truncated". Tandem
  // derives "done".
  virtual void DoStep(const TensorDict& input, TensorDict& next,
                      const Context& context) = 0;

  // Tandem's own environments override it to save time.
  virtual internal::BoundEnv DoBind(const TensorDict& steps,
                                    const std::vector<Key>& carried) {
    return internal::BindStepAndReset(*this, steps, carried);
  }

  void StepInto(const TensorDict& input, TensorDict next,
                const Context& context);

  EnvSpecs specs_;
  std::vector<internal::FlagKeys> flag_levels_;
};

}  // namespace tandem

#endif  // TANDEM_ENVS_ENV_H_
