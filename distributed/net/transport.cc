#include "tandem/distributed/net/transport.h"

#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/net/connection.h"

namespace tandem::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr int64_t kTicksBetweenTrims = 600;

// They must leave descriptors for the run's files and actors.
size_t StrangerLimit() {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<size_t>(files.rlim_cur / 4, 1, kMaxStrangers);
}

}  // namespace

// It stands between the connections and the real delegate, to give that its
// turns.
class Transport::Loop final : private TransportDelegate {
 public:
  struct Entry {
    std::shared_ptr<Connection> connection;
    asio::any_io_executor strand;
    bool closed = false;
    bool stranger = false;
  };

  Loop(TransportDelegate& delegate, int threads)
      : delegate_(delegate), thread_count_(threads), context_(threads) {}

  absl::StatusOr<Address> Listen(const Address& address, std::string token) {
    token_ = std::move(token);
    return Bind(acceptor_, address);
  }

  ConnectionId Connect(const Address& address, std::string token) {
    Tell(Add(tcp::socket(asio::make_strand(context_)), std::move(token)),
         [address](Connection& connection) { connection.Dial(address); });
    return last_id_;
  }

  void Start() {
    Post([this] { OnTick(); });
    for (int i = 0; i < thread_count_; ++i)
      threads_.emplace_back([this] { context_.run(); });
  }

  void Stop() {
    if (threads_.empty()) return;
    Post([this] {
      stopping_ = true;
      error_code ignored;
      acceptor_.close(ignored);
      for (auto& [id, entry] : entries_) Close(entry);
    });
    threads_.clear();
    helpers_.reset();
  }

  void Post(std::function<void()> task) {
    asio::post(control_, InTurn(std::move(task)));
  }

  std::function<void()> InTurn(std::function<void()> task) {
    return [this, task = std::move(task)] {
      const std::scoped_lock lock(turn_);
      task();
    };
  }

  void Offload(std::function<void()> work) {
    asio::post(helpers_ ? *helpers_ : helpers_.emplace(thread_count_),
               std::move(work));
  }

  // Null once it is closed.
  Entry* Find(ConnectionId id) {
    const auto found = entries_.find(id);
    return found == entries_.end() || found->second.closed ? nullptr
                                                           : &found->second;
  }

  static void Tell(const Entry& entry, std::function<void(Connection&)> call) {
    asio::post(entry.strand, [connection = entry.connection,
                              call = std::move(call)] { call(*connection); });
  }

  static void Close(Entry& entry) {
    entry.closed = true;
    Tell(entry, &Connection::Close);
  }

 private:
  void OnOpen(ConnectionId id) override {
    const std::scoped_lock lock(turn_);
    if (Find(id) != nullptr) delegate_.OnOpen(id);
  }

  void OnFrame(ConnectionId id, const Frame& frame) override {
    const std::scoped_lock lock(turn_);
    if (Find(id) != nullptr) delegate_.OnFrame(id, frame);
  }

  void OnClose(ConnectionId id, const absl::Status& reason) override {
    const std::scoped_lock lock(turn_);
    Entry* entry = Find(id);
    if (entry == nullptr) return;
    entry->closed = true;
    delegate_.OnClose(id, reason);
  }

  // In its turn.
  void OnTick() override {
    std::erase_if(entries_, [](const auto& each) {
      return each.second.connection->ended();
    });
    if (stopping_ && entries_.empty()) {
      context_.stop();
      return;
    }
    for (const auto& [id, entry] : entries_) Tell(entry, &Connection::Tick);
    if (!stopping_) {
      if (acceptor_.is_open() && !accepting_) Accept();
      delegate_.OnTick();
    }
    if (++ticks_ % kTicksBetweenTrims == 0) pool_.Trim();
    timer_.expires_after(std::chrono::duration_cast<std::chrono::microseconds>(
        std::chrono::duration<double>(kTickSeconds)));
    timer_.async_wait([this](const error_code&) {
      const std::scoped_lock lock(turn_);
      OnTick();
    });
  }

  void Accept() {
    accepting_ = true;
    const auto accepted = [this](const error_code& error, tcp::socket socket) {
      // At once, since the delegate may be about to start a process.
      if (!error) CloseOnExec(socket.native_handle());
      const std::scoped_lock lock(turn_);
      accepting_ = false;
      // Out of descriptors, say. The next tick tries again.
      if (error || stopping_) return;
      Admit(std::move(socket));
      Accept();
    };
    acceptor_.async_accept(asio::any_io_executor(asio::make_strand(context_)),
                           accepted);
  }

  void Admit(tcp::socket socket) {
    Entry& entry = Add(std::move(socket), token_);
    entry.stranger = true;
    Tell(entry, &Connection::Answer);
    strangers_.push_back(last_id_);
    std::erase_if(strangers_, [this](ConnectionId id) {
      const auto found = entries_.find(id);
      return found == entries_.end() || !found->second.stranger ||
             found->second.connection->ended();
    });
    if (strangers_.size() <= StrangerLimit()) return;
    Entry& oldest = entries_.at(strangers_.front());
    oldest.stranger = false;
    Tell(oldest, [](Connection& connection) {
      connection.End(absl::ResourceExhaustedError(
          "too many others are waiting to be let in"));
    });
  }

  Entry& Add(tcp::socket socket, std::string token) {
    Entry& entry = entries_[++last_id_];
    entry.strand = socket.get_executor();
    entry.connection = std::make_shared<Connection>(
        last_id_, std::move(socket), std::move(token),
        static_cast<TransportDelegate&>(*this), pool_);
    return entry;
  }

  TransportDelegate& delegate_;
  const int thread_count_;
  BufferPool pool_;
  asio::io_context context_;
  asio::strand<asio::io_context::executor_type> control_ =
      asio::make_strand(context_);
  std::string token_;

  std::mutex turn_;  // Guards the rest, once it has started, and the delegate.
  asio::steady_timer timer_{control_};
  tcp::acceptor acceptor_{control_};
  std::map<ConnectionId, Entry> entries_;
  std::vector<ConnectionId> strangers_;  // Oldest first.
  ConnectionId last_id_ = 0;
  int64_t ticks_ = 0;
  bool accepting_ = false;
  bool stopping_ = false;
  std::optional<asio::thread_pool> helpers_;

  std::vector<std::jthread> threads_;  // For the owner's thread.
};

Transport::Transport(TransportDelegate& delegate, int threads)
    : loop_(std::make_unique<Loop>(delegate, threads)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
Transport::~Transport() { Stop(); }

absl::StatusOr<Address> Transport::Listen(const Address& address,
                                          std::string token) {
  return loop_->Listen(address, std::move(token));
}

ConnectionId Transport::Connect(const Address& address, std::string token) {
  return loop_->Connect(address, std::move(token));
}

void Transport::Start() { loop_->Start(); }

void Transport::Stop() { loop_->Stop(); }

void Transport::Post(std::function<void()> task) {
  loop_->Post(std::move(task));
}

void Transport::Offload(std::function<void()> work) {
  loop_->Offload(std::move(work));
}

bool Transport::HasToken(ConnectionId id) const {
  const Loop::Entry* entry = loop_->Find(id);
  return entry != nullptr && entry->connection->has_token();
}

std::optional<bool> Transport::IsSameUser(ConnectionId id) const {
  const Loop::Entry* entry = loop_->Find(id);
  return entry == nullptr ? std::nullopt : entry->connection->IsSameUser();
}

void Transport::Trust(ConnectionId id, double timeout_s) {
  Loop::Entry* entry = loop_->Find(id);
  if (entry == nullptr) return;
  entry->stranger = false;
  Loop::Tell(*entry, [timeout_s](Connection& connection) {
    connection.Trust(timeout_s);
  });
}

void Transport::Send(ConnectionId id, FramePtr frame,
                     std::function<void()> on_sent) {
  const Loop::Entry* entry = loop_->Find(id);
  if (entry == nullptr) return;
  if (on_sent) on_sent = loop_->InTurn(std::move(on_sent));
  Loop::Tell(*entry,
             [frame = std::move(frame), on_sent = std::move(on_sent)](
                 Connection& connection) { connection.Send(frame, on_sent); });
}

void Transport::Close(ConnectionId id) {
  if (Loop::Entry* entry = loop_->Find(id)) Loop::Close(*entry);
}

}  // namespace tandem::internal
