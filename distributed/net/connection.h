#ifndef TANDEM_DISTRIBUTED_NET_CONNECTION_H_
#define TANDEM_DISTRIBUTED_NET_CONNECTION_H_

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/distributed/net/transport_delegate.h"

namespace tandem::internal {

// Asio leaves sockets open across exec, where they would keep a dead peer's
// connection alive.
void CloseOnExec(int descriptor);

// Makes `acceptor` listen there, and returns the address with its real port.
absl::StatusOr<Address> Bind(boost::asio::ip::tcp::acceptor& acceptor,
                             const Address& address);

// One connection of a Transport, which documents the methods. Pending
// operations keep it alive. Its methods are for its socket's strand, but for
// `ended`.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // With a token that is not empty, one that dials insists on TLS, and one that
  // was accepted offers it.
  Connection(ConnectionId id, boost::asio::ip::tcp::socket socket,
             std::string token, TransportDelegate& delegate, BufferPool& pool);
  ~Connection();

  // One of these starts it.
  void Answer();
  void Dial(const Address& address);

  bool ended() const { return ended_; }
  bool has_token() const { return tls_ != nullptr && open_; }
  std::optional<bool> IsSameUser() const;

  void Trust(double timeout_s);
  void Send(FramePtr frame, std::function<void()> on_sent = nullptr);
  void Close();
  void Tick();
  void End(const absl::Status& reason);

 private:
  struct Tls;
  struct Outgoing {
    FramePtr frame;
    std::function<void()> on_sent;
  };

  // Whether the connection is over, by this error or an earlier one.
  bool Failed(const boost::system::error_code& error);
  void Begin(bool with_tls);
  void Greet();
  void Read();
  absl::Status Received(size_t count);
  void Write();
  void Written();
  void HangUp();

  ConnectionId id_;
  boost::asio::ip::tcp::socket socket_;
  std::string token_;
  TransportDelegate& delegate_;
  FrameReader reader_;
  std::unique_ptr<Tls> tls_;
  char first_byte_ = 0;

  bool dialled_ = false;
  bool greeted_ = false;
  bool open_ = false;
  bool trusted_ = false;
  bool closing_ = false;
  std::atomic<bool> ended_ = false;

  double timeout_s_ = kStrangerSeconds;
  double silent_s_ = 0;
  double idle_s_ = 0;
  size_t untrusted_bytes_ = 0;
  size_t bytes_under_key_ = 0;
  std::deque<Outgoing> queue_;  // The first is being written.
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_CONNECTION_H_
