#include "tandem/distributed/net/transport.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kMaxQueuedFrames = 65536;
constexpr double kLingerSeconds = 2;
// Short enough for the least timeout that a peer may have, which is not known
// before Trust.
constexpr double kUntrustedHeartbeatSeconds = 0.2;

// Asio leaves sockets open across exec, where they would keep a dead peer's
// connection alive.
void CloseOnExec(int descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

absl::Status Broken(const error_code& error) {
  return absl::UnavailableError(error == asio::error::eof
                                    ? "the connection was closed"
                                    : error.message());
}

// Pending operations keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(ConnectionId id, tcp::socket socket, Transport::Delegate& delegate)
      : id_(id), socket_(std::move(socket)), delegate_(delegate) {
    CloseOnExec(socket_.native_handle());
    error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
  }

  bool ended() const { return !socket_.is_open(); }

  void Read() {
    std::string& target = header_ ? payload_ : header_bytes_;
    socket_.async_read_some(
        asio::buffer(target) + filled_,
        [self = shared_from_this()](const error_code& error, size_t count) {
          self->OnRead(error, count);
        });
  }

  void Trust(double timeout_s) {
    max_payload_ = kMaxPayload;
    timeout_s_ = timeout_s;
    heartbeat_s_ = std::min(timeout_s / 5, 2.0);
  }

  void Send(std::shared_ptr<const SealedFrame> frame,
            std::function<void()> on_sent) {
    if (ended() || closing_ || queue_.size() > kMaxQueuedFrames) return;
    queue_.push_back({std::move(frame), std::move(on_sent)});
    if (queue_.size() == 1) Write();
  }

  // Reading goes on until the peer hangs up too: closing a socket with unread
  // data resets the connection, and the peer might lose the last frame.
  void Close() {
    if (std::exchange(closing_, true)) return;
    silent_s_ = 0;
    timeout_s_ = kLingerSeconds;
    if (queue_.empty()) HangUp();
  }

  void Tick() {
    silent_s_ += Transport::kTickSeconds;
    idle_s_ += Transport::kTickSeconds;
    if (silent_s_ > timeout_s_) {
      End(absl::DeadlineExceededError(
          absl::StrCat("nothing was heard for ", timeout_s_, " s")));
    } else if (queue_.size() > kMaxQueuedFrames) {
      End(absl::ResourceExhaustedError(
          "the peer does not read what it is sent"));
    } else if (idle_s_ >= heartbeat_s_ && queue_.empty()) {
      Send(Seal(Transport::kHeartbeat, ""), nullptr);
    }
  }

 private:
  struct Outgoing {
    std::shared_ptr<const SealedFrame> frame;
    std::function<void()> on_sent;
  };

  void OnRead(const error_code& error, size_t count) {
    if (ended()) return;
    absl::Status status = error ? Broken(error) : absl::OkStatus();
    if (status.ok() && !closing_) {
      // Any byte counts, so that a large frame on a slow link is not silence.
      silent_s_ = 0;
      filled_ += count;
      status = Advance();
    }
    if (status.ok()) {
      Read();
    } else {
      End(status);
    }
  }

  absl::Status Advance() {
    if (!header_) {
      if (filled_ < kFrameHeaderSize) return absl::OkStatus();
      const absl::StatusOr<FrameHeader> header =
          ParseFrameHeader(header_bytes_, max_payload_);
      if (!header.ok()) return header.status();
      header_ = *header;
      payload_.resize(header->payload_size);
      filled_ = 0;
    }
    if (filled_ < payload_.size()) return absl::OkStatus();
    const FrameHeader header = *header_;
    header_.reset();
    filled_ = 0;
    if (absl::Status status = CheckPayload(header, payload_); !status.ok())
      return status;
    if (header.type != Transport::kHeartbeat)
      delegate_.OnFrame(id_, header.type, std::exchange(payload_, {}));
    return absl::OkStatus();
  }

  void Write() {
    idle_s_ = 0;
    const SealedFrame& frame = *queue_.front().frame;
    asio::async_write(
        socket_,
        std::array{asio::buffer(frame.header), asio::buffer(frame.payload)},
        [self = shared_from_this()](const error_code& error, size_t) {
          self->OnWritten(error);
        });
  }

  void OnWritten(const error_code& error) {
    // Reading reports the failure, once it has delivered what the peer said
    // last.
    if (ended() || error) return;
    const std::function<void()> on_sent = std::move(queue_.front().on_sent);
    queue_.pop_front();
    if (!queue_.empty()) {
      Write();
    } else if (closing_) {
      HangUp();
    }
    if (on_sent) on_sent();
  }

  void HangUp() {
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
  }

  void End(const absl::Status& reason) {
    if (ended()) return;
    error_code ignored;
    socket_.close(ignored);
    if (!closing_) delegate_.OnClose(id_, reason);
  }

  ConnectionId id_;
  tcp::socket socket_;
  Transport::Delegate& delegate_;
  bool closing_ = false;

  uint32_t max_payload_ = Transport::kMaxUntrustedPayload;
  double timeout_s_ = Transport::kUntrustedTimeoutSeconds;
  double heartbeat_s_ = kUntrustedHeartbeatSeconds;
  double silent_s_ = 0;
  double idle_s_ = 0;

  std::string header_bytes_ = std::string(kFrameHeaderSize, '\0');
  std::optional<FrameHeader> header_;  // Set while its payload is being read.
  std::string payload_;
  size_t filled_ = 0;
  std::deque<Outgoing> queue_;  // The first is being written.
};

}  // namespace

class Transport::Loop {
 public:
  explicit Loop(Delegate& delegate) : delegate_(delegate) {}

  absl::StatusOr<Address> Listen(const Address& address) {
    try {
      acceptor_ = tcp::acceptor(
          context_,
          tcp::endpoint(asio::ip::make_address(address.host), address.port));
      CloseOnExec(acceptor_.native_handle());
      return Address{.host = address.host,
                     .port = acceptor_.local_endpoint().port()};
    } catch (const boost::system::system_error& error) {
      return absl::UnavailableError(absl::StrCat("cannot listen on ",
                                                 address.ToString(), ": ",
                                                 error.code().message()));
    }
  }

  void Connect(const Address& address, double patience_s) {
    dialling_ = Dialling{.address = address, .patience_s = patience_s};
  }

  void Start() {
    Post([this] { Tick(); });
    thread_ = std::thread([this] { context_.run(); });
  }

  void Stop() {
    if (!thread_.joinable()) return;
    Post([this] {
      stopping_ = true;
      error_code ignored;
      acceptor_.close(ignored);
      for (const auto& [id, connection] : connections_) connection->Close();
    });
    thread_.join();
  }

  void Post(std::function<void()> task) {
    asio::post(context_, std::move(task));
  }

  Connection* Find(ConnectionId id) {
    const auto found = connections_.find(id);
    return found == connections_.end() ? nullptr : found->second.get();
  }

 private:
  struct Dialling {
    Address address;
    double patience_s = 0;
    bool under_way = false;
    std::string failure = "no answer";
  };

  void Tick() {
    for (const auto& [id, connection] : connections_) connection->Tick();
    std::erase_if(connections_,
                  [](const auto& entry) { return entry.second->ended(); });
    if (stopping_ && connections_.empty()) {
      context_.stop();
      return;
    }
    if (!stopping_) {
      if (acceptor_.is_open() && !accepting_) Accept();
      Dial();
      delegate_.OnTick();
    }
    timer_.expires_after(std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::duration<double>(kTickSeconds)));
    timer_.async_wait([this](const error_code&) { Tick(); });
  }

  void Accept() {
    accepting_ = true;
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      accepting_ = false;
      // Out of descriptors, say. The next tick tries again.
      if (error || stopping_) return;
      Open(std::move(socket));
      Accept();
    });
  }

  void Dial() {
    if (!dialling_) return;
    dialling_->patience_s -= kTickSeconds;
    if (dialling_->patience_s < -kTickSeconds) {
      const std::string message = absl::StrCat(
          "cannot connect to ", Printable(dialling_->address.ToString()), ": ",
          dialling_->failure);
      dialling_.reset();
      delegate_.OnClose(0, absl::UnavailableError(message));
      return;
    }
    if (std::exchange(dialling_->under_way, true)) return;
    resolver_.async_resolve(
        dialling_->address.host, absl::StrCat(dialling_->address.port),
        tcp::resolver::numeric_service,
        [this](const error_code& error,
               const tcp::resolver::results_type& endpoints) {
          if (error) {
            OnDialled(error);
            return;
          }
          asio::async_connect(
              outgoing_, endpoints,
              [this](const error_code& failure, const tcp::endpoint&) {
                OnDialled(failure);
              });
        });
  }

  void OnDialled(const error_code& error) {
    if (!dialling_ || stopping_) return;
    if (error) {
      dialling_->under_way = false;
      dialling_->failure = error.message();
      return;
    }
    dialling_.reset();
    Open(std::move(outgoing_));
  }

  void Open(tcp::socket socket) {
    const ConnectionId id = ++last_id_;
    const auto connection =
        std::make_shared<Connection>(id, std::move(socket), delegate_);
    connections_.emplace(id, connection);
    // Tells a peer of another version this one.
    connection->Send(Seal(kHeartbeat, ""), nullptr);
    connection->Read();
    delegate_.OnOpen(id);
  }

  Delegate& delegate_;
  asio::io_context context_{1};
  asio::steady_timer timer_{context_};
  tcp::acceptor acceptor_{context_};
  tcp::resolver resolver_{context_};
  tcp::socket outgoing_{context_};
  std::optional<Dialling> dialling_;
  std::map<ConnectionId, std::shared_ptr<Connection>> connections_;
  ConnectionId last_id_ = 0;
  bool accepting_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

Transport::Transport(Delegate& delegate)
    : loop_(std::make_unique<Loop>(delegate)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
Transport::~Transport() { Stop(); }

absl::StatusOr<Address> Transport::Listen(const Address& address) {
  return loop_->Listen(address);
}

void Transport::Connect(const Address& address, double patience_s) {
  loop_->Connect(address, patience_s);
}

void Transport::Start() { loop_->Start(); }

void Transport::Stop() { loop_->Stop(); }

void Transport::Post(std::function<void()> task) {
  loop_->Post(std::move(task));
}

void Transport::Trust(ConnectionId id, double timeout_s) {
  if (Connection* connection = loop_->Find(id)) connection->Trust(timeout_s);
}

void Transport::Send(ConnectionId id, std::shared_ptr<const SealedFrame> frame,
                     std::function<void()> on_sent) {
  if (Connection* connection = loop_->Find(id))
    connection->Send(std::move(frame), std::move(on_sent));
}

void Transport::Close(ConnectionId id) {
  if (Connection* connection = loop_->Find(id)) connection->Close();
}

}  // namespace tandem::internal
