#ifndef TANDEM_BASE_PATHS_H_
#define TANDEM_BASE_PATHS_H_

#include <string>

#include "tandem/base/args.h"

namespace tandem::internal {

// The place of an override.
inline constexpr const char* kCommandLine = "command line";

// An option that names a file or a folder, and is empty by default. A leading ~
// is expanded. So are $NAME and ${NAME}, but on the command line, where the
// shell has had its turn. Throws ArgError for a variable that is not set.
std::string ReadPath(const Args& config, const std::string& name);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PATHS_H_
