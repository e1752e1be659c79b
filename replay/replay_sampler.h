#ifndef TANDEM_REPLAY_REPLAY_SAMPLER_H_
#define TANDEM_REPLAY_REPLAY_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "tandem/base/rng.h"
#include "tandem/replay/ring.h"
#include "tandem/replay/sampling.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// What any but the uniform one may keep in memory.
inline constexpr int64_t kMaxSamplerBytesPerRow = 18;

// Chooses slots, in one of the ways in sampling.h. A call that throws changes
// nothing. Not thread-safe.
class ReplaySampler {
 public:
  // Rows that are about to be written: the same number of steps of each of
  // these streams, one stream after the other.
  struct Arrival {
    TensorDict rows;
    int64_t first_stream = 0;
    int64_t streams = 1;
    bool continues = true;
  };

  virtual ~ReplaySampler() = default;

  virtual void Add(const Ring& /*ring*/, const Arrival& /*arrival*/) {}

  // The ring is not empty.
  virtual std::vector<int64_t> Draw(const Ring& ring, int64_t count,
                                    Rng& rng) = 0;
  // Turns the rows at those slots into the sample.
  virtual TensorDict Finish(TensorDict rows,
                            const std::vector<int64_t>& /*slots*/) const {
    return rows;
  }

  virtual TensorDict Save(const Ring& /*ring*/) const { return {}; }
  // Into a new one.
  virtual void Load(const Ring& /*ring*/, const TensorDict& /*state*/) {}
};

std::unique_ptr<ReplaySampler> MakeSampler(const UniformSampling& options,
                                           int64_t capacity);
std::unique_ptr<ReplaySampler> MakeSampler(
    const SamplingWithoutReplacement& options, int64_t capacity);

// Throws unless they are all filled.
std::vector<int64_t> SlotsIn(const at::Tensor& saved, const Ring& ring);

std::vector<double> UniformShares(int64_t count, Rng& rng);

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_REPLAY_SAMPLER_H_
