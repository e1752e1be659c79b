// What `tandem inspect` prints; docs/files.md describes it.

#ifndef TANDEM_CLI_INSPECT_H_
#define TANDEM_CLI_INSPECT_H_

#include <string>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

std::string DescribeAsTable(const TensorDict& data);
std::string DescribeAsJson(const TensorDict& data);

}  // namespace tandem::internal

#endif  // TANDEM_CLI_INSPECT_H_
