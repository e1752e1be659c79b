// Config keys that algorithms have in common. Readers throw ArgError.

#ifndef TANDEM_TRAINERS_OPTIMIZER_CONFIG_H_
#define TANDEM_TRAINERS_OPTIMIZER_CONFIG_H_

#include <cstdint>
#include <string>

#include "tandem/base/args.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/schedule.h"

namespace tandem::internal {

// From the keys NAME and NAME_decay.
Schedule ReadSchedule(const Args& section, const std::string& name,
                      double fallback, int64_t decay_frames);

AdamOptions ReadAdamOptions(const Args& section);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_OPTIMIZER_CONFIG_H_
