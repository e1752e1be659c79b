#ifndef TANDEM_CLI_VERSION_H_
#define TANDEM_CLI_VERSION_H_

#include <string>

namespace tandem::internal {

// What `tandem --version` prints.
std::string VersionText();

// The commit that this was built from, or "unknown". The build defines it.
const char* Commit();

}  // namespace tandem::internal

#endif  // TANDEM_CLI_VERSION_H_
