// The one recursion behind TD(0), TD(lambda), GAE and V-trace.

#ifndef TANDEM_OBJECTIVES_CORE_TRACES_H_
#define TANDEM_OBJECTIVES_CORE_TRACES_H_

#include "tandem/objectives/keys.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// All of these are in float64 on one device, with the rollout's batch size.
struct Trace {
  at::Tensor values;
  at::Tensor next_values;
  // The weight of each step's own TD error, and that of what follows it. Either
  // is 1 if it is undefined.
  at::Tensor rho;
  at::Tensor c;
  double gamma = 0;
  double lambda = 1;
};

struct Traced {
  // The target less the value: rho * error + gamma * lambda * c * the next.
  at::Tensor correction;
  // rho * (error + gamma * the next correction).
  at::Tensor advantage;
};

Traced RunTrace(const TensorDict& rollout, const Trace& trace,
                const ObjectiveKeys& keys);

// Without `rho` and `c`, from what the value module has written.
Trace TraceOf(const TensorDict& now, const TensorDict& next, double gamma,
              double lambda, const ObjectiveKeys& keys);

struct VTraced {
  at::Tensor target;
  Traced traced;
};

// The trace whose `rho` and `c` are the probability ratios, clipped.
VTraced RunVTrace(const TensorDict& rollout, const TensorDict& now,
                  const TensorDict& next, const at::Tensor& log_ratio,
                  const VTraceOptions& options);

void CheckHasTime(const TensorDict& rollout);

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_TRACES_H_
