// Secrets by which a learner and its actors know each other.
#ifndef TANDEM_DISTRIBUTED_NET_TOKEN_H_
#define TANDEM_DISTRIBUTED_NET_TOKEN_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tandem::internal {

inline constexpr size_t kMinTokenBytes = 16;
inline constexpr size_t kMaxTokenBytes = 4096;

// The file's bytes, without a byte order mark or white space around them. Every
// error is InvalidArgument, and none quotes the contents.
absl::StatusOr<std::string> ReadToken(const std::string& path);

// 32 hex digits from the system's random source.
std::string NewToken();

// Takes the same time wherever they differ.
bool IsSameToken(std::string_view a, std::string_view b);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_TOKEN_H_
