#include "tandem/distributed/net/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <boost/asio/ip/address.hpp>
#include <cerrno>
#include <climits>
#include <limits>
#include <map>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

// Empty unless it is one that other machines could dial.
std::string Numeric(const sockaddr* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (address != nullptr && address->sa_family == AF_INET) {
    inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr,
              text.data(), text.size());
  } else if (address != nullptr && address->sa_family == AF_INET6) {
    const in6_addr& v6 =
        reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr;
    if (!IN6_IS_ADDR_LINKLOCAL(&v6))
      inet_ntop(AF_INET6, &v6, text.data(), text.size());
  }
  return text.data();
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
  if (absl::EqualsIgnoreCase(host, "localhost")) host = "127.0.0.1";
  return Address{.host = std::string(host),
                 .port = static_cast<uint16_t>(port)};
}

std::string Address::ToString() const {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

bool Address::IsLoopback() const {
  boost::system::error_code error;
  const auto address = boost::asio::ip::make_address(host, error);
  return !error && address.is_loopback();
}

bool Address::IsEveryInterface() const {
  return host == "0.0.0.0" || host == "::";
}

std::string HostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data()
                                                        : "unknown";
}

absl::StatusOr<std::string> AddressOfInterface(const std::string& name) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0)
    return absl::ErrnoToStatus(errno, "cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first,
                                                               freeifaddrs);
  std::map<std::string, std::string> usable;
  for (const ifaddrs* entry = first; entry != nullptr;
       entry = entry->ifa_next) {
    const std::string host = Numeric(entry->ifa_addr);
    // The kernel lists all IPv4 addresses first.
    if (!host.empty()) usable.emplace(entry->ifa_name, host);
  }
  if (usable.contains(name)) return usable.at(name);
  return absl::InvalidArgumentError(
      absl::StrCat("this machine has no network interface ", Quoted(name),
                   " with an address, but it has ",
                   absl::StrJoin(std::views::keys(usable), ", ")));
}

}  // namespace tandem::internal
