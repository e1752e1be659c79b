#ifndef TANDEM_REPLAY_SLICE_SAMPLER_H_
#define TANDEM_REPLAY_SLICE_SAMPLER_H_

#include <cstdint>
#include <memory>

#include "tandem/replay/replay_sampler.h"

namespace tandem::internal {

std::unique_ptr<ReplaySampler> MakeSampler(const SliceSampling& options,
                                           int64_t capacity);

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_SLICE_SAMPLER_H_
