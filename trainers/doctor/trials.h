// The checks that try something. Each may hang or crash, and so is meant to run
// in a process of its own.

#ifndef TANDEM_TRAINERS_DOCTOR_TRIALS_H_
#define TANDEM_TRAINERS_DOCTOR_TRIALS_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "tandem/trainers/doctor/finding.h"

namespace tandem::internal {

struct TrialOptions {
  // A kind alone means all of it, which a launcher's ranks take in turn.
  std::string device;
  std::string interface;
  std::filesystem::path scratch;
};

struct Trial {
  std::string_view name;
  Finding (*run)(const TrialOptions&);
  // If it throws, crashes or hangs.
  std::string_view remedy;
};

std::span<const Trial> Trials();

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_DOCTOR_TRIALS_H_
