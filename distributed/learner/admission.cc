#include "tandem/distributed/learner/admission.h"

#include <algorithm>
#include <limits>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/args.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/net/token.h"

namespace tandem::internal {

absl::StatusOr<Address> ListenAddress(const ActorOptions& options) {
  TANDEM_ASSIGN_OR_RETURN(Address address, Address::Parse(options.listen));
  if (address.IsLoopback() || !options.token_file.empty() || options.insecure)
    return address;
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(address.host),
                   " is not a loopback address, so set actors.token_file, or "
                   "actors.insecure to let anyone join"));
}

Admission::Admission(const ActorOptions& options, int local_rank)
    : address_(OrThrow(ListenAddress(options))),
      advertised_{.host = std::string(absl::StripSuffix(
                      absl::StripPrefix(options.advertise, "["), "]"))},
      token_(options.token_file.empty()
                 ? ""
                 : OrThrow(ReadToken(options.token_file))),
      private_token_(NewToken()),
      insecure_(options.insecure) {
  if (std::ranges::count(advertised_.host, ':') == 1) {
    throw ArgError(absl::StrCat("advertise is a host without a port, unlike ",
                                Quoted(options.advertise)));
  }
  if (address_.port + local_rank > std::numeric_limits<uint16_t>::max()) {
    throw ArgError(
        absl::StrCat("there is no port ", address_.port, " plus ", local_rank));
  }
  if (address_.port != 0) address_.port += local_rank;
  if (advertised_.host.empty())
    advertised_.host = address_.IsEveryInterface() ? HostName() : address_.host;
}

absl::Status Admission::Listen(Transport& transport) {
  TANDEM_ASSIGN_OR_RETURN(address_, transport.Listen(address_, token_));
  advertised_.port = address_.port;
  if (address_.IsEveryInterface())
    address_.host = address_.host == "::" ? "::1" : "127.0.0.1";
  return absl::OkStatus();
}

absl::StatusOr<bool> Admission::Check(const Transport& transport,
                                      ConnectionId id,
                                      const HelloMessage& hello) const {
  if (IsSameToken(hello.private_token, private_token_)) return true;
  if (token_.empty() ? insecure_ || transport.IsSameUser(id).value_or(false)
                     : transport.HasToken(id)) {
    return false;
  }
  return absl::PermissionDeniedError(
      token_.empty() ? "without a token file, only its own user's actors on "
                       "its own machine may join"
                     : "it needs the job's token; pass that with --token-file");
}

}  // namespace tandem::internal
