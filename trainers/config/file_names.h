// Files of a run that several parts of the trainer refer to.

#ifndef TANDEM_TRAINERS_CONFIG_FILE_NAMES_H_
#define TANDEM_TRAINERS_CONFIG_FILE_NAMES_H_

namespace tandem::internal {

inline constexpr const char* kEnvFile = "env_specs.json";
inline constexpr const char* kReportFile = "report.html";

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_FILE_NAMES_H_
