#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_REDUCTION_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_REDUCTION_H_

#include <cstdint>

namespace tandem {

enum class Reduction : uint8_t { kSum, kMin, kMax };

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_REDUCTION_H_
