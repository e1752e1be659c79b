#include "tandem/distributed/net/same_user.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <fstream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace tandem::internal {
namespace {

// As /proc/net/tcp writes it: the host as 32-bit words of this machine.
std::string AsInTable(const Address& address, bool v6) {
  std::array<uint32_t, 4> words{};
  inet_pton(v6 ? AF_INET6 : AF_INET, address.host.c_str(), words.data());
  std::string text;
  for (const uint32_t word : std::span(words).first(v6 ? 4 : 1))
    absl::StrAppendFormat(&text, "%08X", word);
  return absl::StrFormat("%s:%04X", text, address.port);
}

}  // namespace

std::optional<bool> IsSameUser(const Address& near, const Address& far) {
  if (!far.IsLoopback()) return false;
  const bool v6 = absl::StrContains(far.host, ':');
  // 01 is "established". In later states a socket may have lost its owner, and
  // then shows as root's.
  const std::string wanted =
      absl::StrCat(" ", AsInTable(far, v6), " ", AsInTable(near, v6), " 01 ");
  constexpr size_t kUserColumn = 7;
  // A reading may miss a line while other sockets come and go.
  for (int reading = 0; reading < 3; ++reading) {
    std::ifstream table(v6 ? "/proc/self/net/tcp6" : "/proc/self/net/tcp");
    for (std::string line; std::getline(table, line);) {
      if (!absl::StrContains(line, wanted)) continue;
      const std::vector<std::string_view> columns =
          absl::StrSplit(line, ' ', absl::SkipEmpty());
      return columns.size() > kUserColumn &&
             columns[kUserColumn] == absl::StrCat(geteuid());
    }
  }
  return std::nullopt;
}

}  // namespace tandem::internal
