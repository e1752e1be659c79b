#ifndef TANDEM_MODULES_FUNC_RANDOMNESS_H_
#define TANDEM_MODULES_FUNC_RANDOMNESS_H_

#include <cstdint>

namespace tandem {

// What a random draw does inside Vmap.
enum class Randomness : uint8_t {
  kError,
  // One draw serves all members.
  kSame,
  kDifferent
};

}  // namespace tandem

#endif  // TANDEM_MODULES_FUNC_RANDOMNESS_H_
