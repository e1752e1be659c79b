#ifndef TANDEM_ENVS_AGENTS_STEPPED_ENV_H_
#define TANDEM_ENVS_AGENTS_STEPPED_ENV_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tandem/envs/agents/row_copier.h"
#include "tandem/envs/env.h"

namespace tandem::internal {

// An environment on the CPU with the buffers of one step, which it is bound to
// as to a collector's. The caller chooses which rows to reset. Not thread-safe.
class SteppedEnv {
 public:
  explicit SteppedEnv(std::unique_ptr<Env> env);

  const Env& env() const { return *env_; }
  const std::vector<GeneralPath>& general() const { return bound_.general; }

  // The observation and the flags that the next step starts from.
  const TensorDict& now() const { return now_; }
  // What Step reads.
  const TensorDict& actions() const { return actions_; }
  // What it gave. A reset writes over "done".
  const TensorDict& next() const { return next_; }
  // All of the last step, if that was `whole`.
  const TensorDict& last() const { return last_; }

  void ClearActions() const;
  void Step(const Context& context, bool whole = false);
  // `rows` has a bool for each.
  void Reset(std::span<const uint8_t> rows, const Context& context);

  std::optional<TensorDict> Save() const;
  void Load(const TensorDict& state);

 private:
  std::unique_ptr<Env> env_;
  TensorDict last_;
  TensorDict now_;
  TensorDict actions_;
  TensorDict next_;
  std::vector<std::span<char>> action_bytes_;
  bool* done_;
  RowCopier to_last_;
  RowCopier to_now_;
  BoundEnv bound_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_STEPPED_ENV_H_
