#include "tandem/distributed/net/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

bool IsLoopback(const std::string& host) {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  in6_addr v6{};
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 &&
         IN6_IS_ADDR_LOOPBACK(&v6);
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  uint32_t port = 0;
  if (colon == std::string_view::npos || host.empty() ||
      (!bracketed && absl::StrContains(host, ':')) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port > std::numeric_limits<uint16_t>::max()) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quoted(text),
        " is not HOST:PORT, such as 127.0.0.1:5000 or [::1]:5000"));
  }
  return Address{.host = std::string(host),
                 .port = static_cast<uint16_t>(port)};
}

absl::StatusOr<Address> Address::ParseLoopback(std::string_view text) {
  TANDEM_ASSIGN_OR_RETURN(Address address, Parse(text));
  if (absl::EqualsIgnoreCase(address.host, "localhost"))
    address.host = "127.0.0.1";
  if (!IsLoopback(address.host)) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quoted(address.host),
                     " is not a loopback address; actors are not "
                     "authenticated, so use 127.0.0.1 or [::1]"));
  }
  return address;
}

std::string Address::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

}  // namespace tandem::internal
