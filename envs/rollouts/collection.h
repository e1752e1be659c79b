#ifndef TANDEM_ENVS_ROLLOUTS_COLLECTION_H_
#define TANDEM_ENVS_ROLLOUTS_COLLECTION_H_

#include <cstdint>

#include "tandem/envs/collector.h"
#include "tandem/envs/device/device_steps.h"
#include "tandem/modules/core/global_generator.h"

namespace tandem::internal {

// One call of Collector::Collect. Where the policy is on a device and the
// simulator on the host it goes a step at a time, so that two can take turns:
// one simulates while the device infers for the other.
class Collection {
 public:
  // Launches nothing yet. The collector must outlive it.
  Collection(Collector& collector, const Rng& rng);
  Collection(const Collection&) = delete;
  Collection& operator=(const Collection&) = delete;
  ~Collection();

  static bool TakesTurns(const Collector& collector);

  // Whether it is complete, and in the collector's Layout. If not, the device
  // is at work on the next step. After an exception it must be dropped.
  bool Advance();

 private:
  // Between turns, the global generator is not this collection's.
  void SwapGenerator();
  void EndCall() const;
  void StartPolicy();
  void FinishStep();

  Collector& collector_;
  Rng steps_;
  StepRngs rngs_ = {steps_, steps_, steps_};  // Of the current step.
  ScopedSeed seed_;
  Context context_;
  int64_t t_ = 0;
  bool launched_ = false;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_ROLLOUTS_COLLECTION_H_
