#include "tandem/distributed/net/sockets.h"

#include <algorithm>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/distributed/net/connection.h"

namespace tandem::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

}  // namespace

absl::StatusOr<std::pair<int, Address>> ListeningSocket(
    const Address& address) {
  asio::io_context context;
  tcp::acceptor acceptor(context);
  TANDEM_ASSIGN_OR_RETURN(const Address bound, Bind(acceptor, address));
  return std::pair(acceptor.release(), bound);
}

bool IsAnotherMachine(const std::string& host) {
  asio::io_context context;
  error_code error;
  const auto found = tcp::resolver(context).resolve(host, "0", error);
  return !error && std::ranges::all_of(found, [&](const auto& entry) {
    tcp::socket socket(context);
    error_code refusal;
    socket.open(entry.endpoint().protocol(), refusal);
    if (!refusal) socket.bind(entry.endpoint(), refusal);
    return refusal.failed();
  });
}

bool IsListening(const Address& address) {
  asio::io_context context;
  error_code error;
  const auto endpoints =
      tcp::resolver(context).resolve(address.host, absl::StrCat(address.port),
                                     tcp::resolver::numeric_service, error);
  if (error) return false;
  tcp::socket socket(context);
  bool accepted = false;
  asio::async_connect(
      socket, endpoints,
      [&](const error_code& failure, const tcp::endpoint& /*reached*/) {
        accepted = !failure;
      });
  context.run_for(std::chrono::seconds(1));
  return accepted;
}

}  // namespace tandem::internal
