#ifndef TANDEM_MODULES_MODELS_MODEL_IDS_H_
#define TANDEM_MODULES_MODELS_MODEL_IDS_H_

#include <string_view>

namespace tandem::internal {

// A built-in model with an actor and a critic, each with options of its own.
inline bool HasActorAndCritic(std::string_view id) {
  return id == "actor_critic" || id == "soft_actor_critic" ||
         id == "deterministic_actor_critic";
}

inline bool IsBuiltInModel(std::string_view id) {
  return HasActorAndCritic(id) || id == "q_network" ||
         id == "recurrent_q_network";
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_MODEL_IDS_H_
