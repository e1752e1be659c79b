#include "tandem/trainers/update/transitions.h"

#include <algorithm>
#include <vector>

#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/trainers/update/model_keys.h"

namespace tandem::internal {
namespace {

Key RawReward() { return {"next", "raw", "reward"}; }

bool IsOfReward(const Renormalizer& normaliser) {
  return normaliser.key == Key("reward");
}

// Release 1.0.0 stored normalised steps, and a new run of its algorithms has
// the key.
bool ReadRenormalize(const Args& config) {
  const bool is_old =
      std::ranges::any_of(config.Given(), [](const Args::Entry& entry) {
        return entry.name == "algorithm" && !entry.items.empty() &&
               (entry.items[0] == "dqn" || entry.items[0] == "sac");
      });
  return config.Get("replay.renormalize", !is_old);
}

}  // namespace

Transitions::Transitions(const AlgorithmInputs& inputs,
                         const NStepOptions& n_step, bool sequences)
    : transforms_(inputs.transforms),
      n_step_(n_step),
      keys_(ChosenActions(*inputs.model.policy)) {
  if (sequences) n_step_.steps = 1;
  const ObjectiveKeys& usual = n_step.keys;
  keys_.insert(keys_.begin(),
               {usual.action, usual.reward, usual.terminated, usual.done});
  const Composite states = inputs.model.policy->state_spec();
  for (const Key& key : InKeysOf(inputs.model)) {
    keys_.push_back(key);
    if (!states.Has(key)) keys_.push_back(Next(key));
  }
  if (!ReadRenormalize(inputs.config) || transforms_ == nullptr) return;
  for (const Renormalizer& normaliser : RenormalizersIn(*transforms_)) {
    if (!normaliser.is_last || !inputs.specs.observation.Has(normaliser.raw)) {
      inputs.notes->stale_normalisers.push_back(
          c10::str("replayed steps keep the ", normaliser.key,
                   " that they were collected with, since a later transform "
                   "may use it; put the running normaliser last"));
    } else if (Has(keys_, Next(normaliser.key))) {
      KeepRaw(normaliser);
    }
  }
}

void Transitions::KeepRaw(const Renormalizer& normaliser) {
  normalisers_.push_back(normaliser);
  if (!IsOfReward(normaliser)) {
    std::erase(keys_, normaliser.key);
    std::erase(keys_, Next(normaliser.key));
  }
  keys_.insert(keys_.end(), {normaliser.raw, Next(normaliser.raw)});
}

TensorDict Transitions::ToStore(const TensorDict& rollout) const {
  TensorDict steps = rollout.Select(keys_, /*strict=*/false);
  const auto returns = std::ranges::find_if(normalisers_, IsOfReward);
  if (returns != normalisers_.end()) {
    steps = Exclude(steps, {returns->raw, Next(returns->raw)})
                .Set(n_step_.keys.reward,
                     rollout[Next(returns->raw)].sub(rollout[returns->raw],
                                                     returns->gamma));
  }
  if (n_step_.steps > 1) steps = NStepTransitions(steps, n_step_);
  if (returns != normalisers_.end())
    Rename(steps, n_step_.keys.reward, RawReward());
  return steps;
}

TensorDict Transitions::Restored(TensorDict stored) const {
  for (const Renormalizer& normaliser : normalisers_) {
    const auto restore = [&](const Key& key, const Key& raw, double clip) {
      stored.Set(key, normaliser.normalize(stored[raw]).clamp(-clip, clip));
    };
    if (IsOfReward(normaliser)) {
      restore(n_step_.keys.reward, RawReward(),
              normaliser.clip * static_cast<double>(n_step_.steps));
    } else {
      restore(normaliser.key, normaliser.raw, normaliser.clip);
      restore(Next(normaliser.key), Next(normaliser.raw), normaliser.clip);
    }
  }
  return stored;
}

}  // namespace tandem::internal
