#ifndef TANDEM_ENVS_CORE_PLAIN_BATCH_H_
#define TANDEM_ENVS_CORE_PLAIN_BATCH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tandem/envs/env.h"

namespace tandem::internal {

// Of one instance of a plain environment.
struct PlainState {
  size_t size;
  int64_t version;
  int64_t max_episode_steps;  // 0 for no limit.
};

// Throws unless a plain environment can have them, with an action that is an
// index, or else floats.
void CheckPlainSpecs(const EnvSpecs& single, at::Device device, bool discrete);
void CheckStateVersion(const EnvSnapshot& snapshot, const PlainState& state);

// The part of PlainEnv that does not depend on the simulator: checks, time
// limit, snapshots, and the way from tensors to plain memory.
class PlainBatch : public Env {
 public:
  std::optional<EnvSnapshot> Save() const override;
  void Load(const EnvSnapshot& snapshot) override;

 protected:
  struct Traits {
    bool discrete;  // Whether the simulator takes an index, or else floats.
    PlainState state;
  };

  // One step's row-major arrays. Of the actions, only the kind that the
  // simulator takes is set.
  struct Rows {
    const int64_t* indices;
    const float* controls;
    float* observation;
    float* reward;
    bool* terminated;
    bool* truncated;
    bool* done;
  };

  PlainBatch(const EnvSpecs& single, int64_t batch, at::Device device,
             const Traits& traits);

  size_t observation_size() const { return observation_size_; }
  size_t action_size() const { return action_size_; }

 private:
  // Each row has a stream of its own, so that its numbers do not depend on the
  // other rows.
  virtual void ResetRows(const bool* mask, float* observation,
                         const RowStreams& streams) = 0;
  virtual void StepRows(const Rows& rows, const RowStreams& streams) = 0;
  virtual void ReportRows(const Context& context) const = 0;
  virtual const void* States() const = 0;
  virtual void SetStates(const void* bytes) = 0;

  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& carried) override;
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override;
  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override;

  void ResetSome(const bool* mask, float* observation, const Context& context);
  void StepAll(Rows rows, const Context& context);

  static constexpr int64_t kNeverReset = -1;

  Traits traits_;
  size_t observation_size_;
  size_t action_size_;
  int64_t categories_ = 0;
  // Bounds and room for a whole batch of continuous actions.
  std::vector<float> low_;
  std::vector<float> high_;
  std::vector<float> clipped_;
  std::vector<int64_t> episode_steps_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_PLAIN_BATCH_H_
