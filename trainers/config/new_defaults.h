// Defaults that have improved since release 1.0.0. Each is a key that a new run
// writes into its config. Readers give a key that is absent the old meaning, so
// what was stored before keeps that.

#ifndef TANDEM_TRAINERS_CONFIG_NEW_DEFAULTS_H_
#define TANDEM_TRAINERS_CONFIG_NEW_DEFAULTS_H_

#include "tandem/base/args.h"

namespace tandem::internal {

// Gives each of those keys that the user has not.
void AddNewDefaults(Args config);

// For a resumed run: those entries take the checkpoint's values, or go.
// So does a run keep its record of where it started from.
void KeepSavedDefaults(Args config, const Args& saved);

// For a run that starts from another's weights, which must mean what they did
// there: the same for those of the section "model", which `model` is of theirs.
void KeepModelDefaults(const Args& config, const Args& model);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_NEW_DEFAULTS_H_
