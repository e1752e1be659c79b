#include "tandem/distributed/net/connection.h"

#include <fcntl.h>

#include <algorithm>
#include <boost/asio/connect.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/net/preshared_key.h"
#include "tandem/distributed/net/same_user.h"

namespace tandem::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kMaxQueuedFrames = 65536;
constexpr double kLingerSeconds = 2;
// The first byte of a TLS handshake.
constexpr char kTlsRecord = 0x16;

asio::ssl::context& TlsContext() {
  static auto* const context =
      new asio::ssl::context(asio::ssl::context::tlsv13);
  return *context;
}

// Asio would write 64 KiB at a time.
size_t WriteAll(const error_code& error, size_t /*written*/) {
  return error ? 0 : size_t{1} << 20;
}

}  // namespace

void CloseOnExec(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

absl::StatusOr<Address> Bind(tcp::acceptor& acceptor, const Address& address) {
  try {
    const auto found = tcp::resolver(acceptor.get_executor())
                           .resolve(address.host, absl::StrCat(address.port),
                                    tcp::resolver::numeric_service);
    acceptor =
        tcp::acceptor(acceptor.get_executor(), found.begin()->endpoint());
    CloseOnExec(acceptor.native_handle());
    const tcp::endpoint bound = acceptor.local_endpoint();
    return Address{.host = bound.address().to_string(), .port = bound.port()};
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ",
                                               Printable(address.ToString()),
                                               ": ", error.code().message()));
  }
}

struct Connection::Tls {
  Tls(tcp::socket& socket, std::string_view token, bool as_server)
      : stream(socket, TlsContext()),
        key(token, stream.native_handle(), as_server) {}

  asio::ssl::stream<tcp::socket&> stream;
  PresharedKey key;
};

Connection::Connection(ConnectionId id, tcp::socket socket, std::string token,
                       TransportDelegate& delegate, BufferPool& pool)
    : id_(id),
      socket_(std::move(socket)),
      token_(std::move(token)),
      delegate_(delegate),
      reader_(pool, kMaxStrangerPayload) {}

Connection::~Connection() = default;

void Connection::Answer() {
  socket_.async_receive(
      asio::buffer(&first_byte_, 1), tcp::socket::message_peek,
      [self = shared_from_this()](const error_code& error, size_t /*count*/) {
        if (!self->Failed(error))
          self->Begin(self->first_byte_ == kTlsRecord && !self->token_.empty());
      });
}

void Connection::Dial(const Address& address) {
  dialled_ = true;
  const auto resolver = std::make_shared<tcp::resolver>(socket_.get_executor());
  resolver->async_resolve(
      address.host, absl::StrCat(address.port), tcp::resolver::numeric_service,
      [self = shared_from_this(), resolver](
          const error_code& error,
          const tcp::resolver::results_type& endpoints) {
        if (self->Failed(error)) return;
        asio::async_connect(self->socket_, endpoints,
                            [self](const error_code& failure,
                                   const tcp::endpoint& /*reached*/) {
                              if (self->Failed(failure)) return;
                              CloseOnExec(self->socket_.native_handle());
                              self->Begin(!self->token_.empty());
                            });
      });
}

std::optional<bool> Connection::IsSameUser() const {
  error_code near_error;
  error_code far_error;
  const tcp::endpoint near = socket_.local_endpoint(near_error);
  const tcp::endpoint far = socket_.remote_endpoint(far_error);
  if (near_error || far_error) return std::nullopt;
  return internal::IsSameUser({near.address().to_string(), near.port()},
                              {far.address().to_string(), far.port()});
}

void Connection::Trust(double timeout_s) {
  if (closing_) return;
  trusted_ = true;
  reader_.set_max_payload(kMaxPayload);
  timeout_s_ = timeout_s;
  silent_s_ = 0;
}

void Connection::Send(FramePtr frame, std::function<void()> on_sent) {
  if (!greeted_ || ended_ || closing_ || queue_.size() > kMaxQueuedFrames)
    return;
  queue_.push_back({std::move(frame), std::move(on_sent)});
  if (queue_.size() == 1) Write();
}

// Reading goes on until the peer hangs up too: closing a socket with unread
// data resets the connection, and the peer might lose the last frame.
void Connection::Close() {
  if (std::exchange(closing_, true)) return;
  silent_s_ = 0;
  timeout_s_ = kLingerSeconds;
  if (!open_) End(absl::OkStatus());
  if (queue_.empty()) HangUp();
}

void Connection::Tick() {
  silent_s_ += kTickSeconds;
  idle_s_ += kTickSeconds;
  // The peer may know its timeout before this end does.
  const double heartbeat_s = trusted_ ? std::min(timeout_s_ / 5, 2.0) : 0.2;
  if (silent_s_ > timeout_s_) {
    End(absl::DeadlineExceededError(absl::StrCat(
        trusted_ ? "nothing was heard for " : "there was no greeting within ",
        timeout_s_, " s")));
  } else if (queue_.size() > kMaxQueuedFrames) {
    End(absl::ResourceExhaustedError("the peer does not read what it is sent"));
  } else if (idle_s_ >= heartbeat_s && queue_.empty()) {
    Send(Seal(kHeartbeat, ""));
  }
}

void Connection::End(const absl::Status& reason) {
  if (ended_) return;
  error_code ignored;
  socket_.close(ignored);
  if (!closing_ && (open_ || dialled_)) delegate_.OnClose(id_, reason);
  // Last, since the transport then forgets this connection.
  ended_ = true;
}

bool Connection::Failed(const error_code& error) {
  if (!error) return ended_;
  if (!greeted_ && error.category() == asio::error::get_ssl_category()) {
    End(absl::PermissionDeniedError("the peer has another token, or none"));
  } else if (error == asio::error::eof ||
             error == asio::ssl::error::stream_truncated) {
    End(absl::UnavailableError("the connection was closed"));
  } else {
    End(absl::UnavailableError(error.message()));
  }
  return true;
}

void Connection::Begin(bool with_tls) {
  error_code ignored;
  socket_.set_option(tcp::no_delay(true), ignored);
  if (!with_tls) {
    Greet();
    return;
  }
  try {
    tls_ = std::make_unique<Tls>(socket_, token_, !dialled_);
  } catch (...) {
    End(StatusOfCurrentException());
    return;
  }
  tls_->stream.async_handshake(
      dialled_ ? asio::ssl::stream_base::client
               : asio::ssl::stream_base::server,
      [self = shared_from_this()](const error_code& error) {
        if (self->Failed(error)) return;
        if (self->tls_->key.EndHandshake()) {
          self->Greet();
        } else {
          self->End(
              absl::PermissionDeniedError("the peer did not use the token"));
        }
      });
}

void Connection::Greet() {
  greeted_ = true;
  // This also tells a peer of another version this one.
  Send(Seal(kHeartbeat, ""));
  Read();
}

void Connection::Read() {
  const auto then = [self = shared_from_this()](const error_code& error,
                                                size_t count) {
    if (self->Failed(error)) return;
    if (const absl::Status status = self->Received(count); !status.ok())
      self->End(status);
    if (!self->ended_) self->Read();
  };
  const std::span<char> space = reader_.FreeSpace();
  if (tls_ != nullptr) {
    tls_->stream.async_read_some(asio::buffer(space.data(), space.size()),
                                 then);
  } else {
    socket_.async_read_some(asio::buffer(space.data(), space.size()), then);
  }
}

absl::Status Connection::Received(size_t count) {
  if (trusted_) {
    // Any byte counts, so that a large frame on a slow link is not silence.
    if (!closing_) silent_s_ = 0;
  } else {
    untrusted_bytes_ += count;
    if (untrusted_bytes_ > size_t{2} * kMaxStrangerPayload) {
      return absl::ResourceExhaustedError(
          "the peer said too much before its greeting");
    }
  }
  TANDEM_ASSIGN_OR_RETURN(const std::optional<Frame> frame,
                          reader_.Filled(count));
  if (!frame || closing_) return absl::OkStatus();
  if (!std::exchange(open_, true)) delegate_.OnOpen(id_);
  if (frame->type != kHeartbeat && !closing_) delegate_.OnFrame(id_, *frame);
  return absl::OkStatus();
}

void Connection::Write() {
  idle_s_ = 0;
  if (tls_ != nullptr && bytes_under_key_ > kBytesPerKey) {
    tls_->key.Renew();
    bytes_under_key_ = 0;
  }
  const SealedFrame& frame = *queue_.front().frame;
  std::vector<asio::const_buffer> buffers = {asio::buffer(frame.header)};
  for (const std::string_view part : frame.parts)
    buffers.push_back(asio::buffer(part));
  bytes_under_key_ += asio::buffer_size(buffers);
  const auto then = [self = shared_from_this()](const error_code& error,
                                                size_t /*count*/) {
    // Reading reports a failure, once it has delivered what the peer said last.
    if (!self->ended_ && !error) self->Written();
  };
  if (tls_ != nullptr) {
    asio::async_write(tls_->stream, buffers, WriteAll, then);
  } else {
    asio::async_write(socket_, buffers, WriteAll, then);
  }
}

void Connection::Written() {
  const std::function<void()> on_sent = std::move(queue_.front().on_sent);
  queue_.pop_front();
  if (!queue_.empty()) {
    Write();
  } else if (closing_) {
    HangUp();
  }
  if (on_sent) on_sent();
}

void Connection::HangUp() {
  error_code ignored;
  socket_.shutdown(tcp::socket::shutdown_send, ignored);
}

}  // namespace tandem::internal
