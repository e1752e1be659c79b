#include "tandem/trainers/optimizer_config.h"

namespace tandem::internal {

Schedule ReadSchedule(const Args& section, const std::string& name,
                      double fallback, int64_t decay_frames) {
  Schedule schedule = {
      .start = section.Get(name, fallback, {.min = 0, .max = 1e6}),
      .horizon = decay_frames};
  const std::string decay =
      section.Choose(name + "_decay", {"none", "linear", "cosine"}, "none");
  if (decay != "none")
    schedule.decay = decay == "linear" ? Decay::kLinear : Decay::kCosine;
  return schedule;
}

AdamOptions ReadAdamOptions(const Args& section) {
  constexpr Args::Range kBeta = {.min = 0, .max = 0.9999999};
  return {.beta1 = section.Get("beta1", 0.9, kBeta),
          .beta2 = section.Get("beta2", 0.999, kBeta),
          .epsilon = section.Get("epsilon", 1e-5, {.min = 1e-30, .max = 1e6}),
          .max_grad_norm = section.Get("max_grad_norm", 0.5, {.min = 1e-12})};
}

}  // namespace tandem::internal
