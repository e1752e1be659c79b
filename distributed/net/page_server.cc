#include "tandem/distributed/net/page_server.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tandem/base/status.h"
#include "tandem/distributed/net/connection.h"

namespace tandem::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kMaxRequestBytes = 8192;
constexpr size_t kMaxRequests = 16;
constexpr auto kRequestTime = std::chrono::seconds(5);

struct Exchange {
  tcp::socket socket;
  asio::steady_timer deadline{socket.get_executor(), kRequestTime};
  std::string text;
};

void HangUp(const std::weak_ptr<Exchange>& weak) {
  error_code ignored;
  if (const std::shared_ptr<Exchange> exchange = weak.lock())
    exchange->socket.close(ignored);
}

std::string ResponseTo(std::string_view request,
                       const PageServer::Pages& pages) {
  const std::vector<std::string_view> words =
      absl::StrSplit(request, absl::MaxSplits(' ', 2));
  const PageServer::Page page =
      words.size() == 3 && words[0] == "GET"
          ? pages(words[1].substr(0, words[1].find('?')))
          : PageServer::Page{501, "only GET is served\n"};
  return absl::StrCat(
      "HTTP/1.1 ", page.status,
      " \r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Connection: close\r\nContent-Length: ",
      page.text.size(), "\r\n\r\n", page.text);
}

}  // namespace

class PageServer::Loop {
 public:
  Loop(const Address& address, Pages pages) : pages_(std::move(pages)) {
    address_ = OrThrow(Bind(acceptor_, address));
    Accept();
    thread_ = std::jthread([this] { context_.run(); });
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): only if its mutex is broken.
  ~Loop() { context_.stop(); }

  const Address& address() const { return address_; }

 private:
  void Accept() {
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      if (!error) Answer(std::make_shared<Exchange>(std::move(socket)));
      // Out of descriptors, say.
      pause_.expires_after(std::chrono::milliseconds(error ? 100 : 0));
      pause_.async_wait([this](const error_code&) { Accept(); });
    });
  }

  void Answer(const std::shared_ptr<Exchange>& exchange) {
    CloseOnExec(exchange->socket.native_handle());
    std::erase_if(open_, [](const std::weak_ptr<Exchange>& each) {
      return each.expired();
    });
    open_.push_back(exchange);
    if (open_.size() > kMaxRequests) {
      HangUp(open_.front());
      open_.pop_front();
    }
    exchange->deadline.async_wait(
        [weak = open_.back()](const error_code&) { HangUp(weak); });
    asio::async_read_until(
        exchange->socket,
        asio::dynamic_buffer(exchange->text, kMaxRequestBytes), "\r\n\r\n",
        [this, exchange](const error_code& error, size_t /*count*/) {
          if (error) return;
          exchange->text = ResponseTo(exchange->text, pages_);
          asio::async_write(exchange->socket, asio::buffer(exchange->text),
                            [exchange](const error_code&, size_t /*count*/) {});
        });
  }

  Pages pages_;
  Address address_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  asio::steady_timer pause_{context_};
  std::deque<std::weak_ptr<Exchange>> open_;  // Oldest first.
  std::jthread thread_;
};

PageServer::PageServer(const Address& address, Pages pages)
    : loop_(std::make_unique<Loop>(address, std::move(pages))) {}

PageServer::~PageServer() = default;

const Address& PageServer::address() const { return loop_->address(); }

}  // namespace tandem::internal
