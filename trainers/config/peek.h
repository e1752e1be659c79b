// Looking at a config without counting its options as read.

#ifndef TANDEM_TRAINERS_CONFIG_PEEK_H_
#define TANDEM_TRAINERS_CONFIG_PEEK_H_

#include <string>
#include <vector>

#include "tandem/base/args.h"

namespace tandem::internal {

// The place of an entry that Tandem has added, and not the user.
inline constexpr const char* kNewDefault = "the default for new runs";

// Null unless it has a value.
const Args::Entry* GivenAs(const std::vector<Args::Entry>& entries,
                           const std::string& name);

std::string Peek(const Args& config, const std::string& name,
                 const std::string& fallback);

bool NamesPythonEnv(const Args& config);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_PEEK_H_
