#include "tandem/distributed/net/transport.h"

#include <sys/fsuid.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/distributed/net/sockets.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/frames.h"
#include "tandem/tests/support/loopback_client.h"

namespace tandem::internal {
namespace {

using absl::StatusCode;
using test::Eventually;
using test::Failed;
using test::LoopbackClient;
using testing::ElementsAre;

constexpr const char* kToken = "the right token";

// One end of one connection, which remembers what happened to it.
class End final : public TransportDelegate {
 public:
  // With a timeout, it trusts its peer.
  explicit End(std::optional<double> timeout_s = std::nullopt)
      : timeout_s_(timeout_s) {}
  ~End() override { transport_.Stop(); }

  Transport& transport() { return transport_; }

  Address Listen(const std::string& token = "") {
    const Address address =
        transport_.Listen({.host = "127.0.0.1"}, token).value();
    transport_.Start();
    return address;
  }

  void Connect(const Address& address, const std::string& token = "") {
    transport_.Connect(address, token);
    transport_.Start();
  }

  void AwaitOpen() const {
    ASSERT_TRUE(Eventually([this] { return was_opened(); }));
  }

  void Send(std::string payload) {
    AwaitOpen();
    transport_.Post([this, frame = Seal(1, std::move(payload))] {
      transport_.Send(connection_, frame);
    });
  }

  std::vector<std::string> Received() {
    const std::scoped_lock lock(mutex_);
    return payloads_;
  }

  absl::Status closed() {
    const std::scoped_lock lock(mutex_);
    return closed_;
  }

  absl::Status AwaitClose() {
    EXPECT_TRUE(Eventually([this] { return !closed().ok(); }));
    return closed();
  }

  int ticks() const { return ticks_; }
  bool was_opened() const { return connection_ != 0; }
  bool peer_has_token() const { return has_token_; }
  bool peer_is_same_user() const { return same_user_; }

 private:
  void OnOpen(ConnectionId id) override {
    if (timeout_s_) transport_.Trust(id, *timeout_s_);
    has_token_ = transport_.HasToken(id);
    same_user_ = transport_.IsSameUser(id).value_or(false);
    connection_ = id;
  }

  void OnFrame(ConnectionId /*id*/, const Frame& frame) override {
    const std::scoped_lock lock(mutex_);
    payloads_.emplace_back(frame.payload());
  }

  void OnClose(ConnectionId /*id*/, const absl::Status& reason) override {
    const std::scoped_lock lock(mutex_);
    closed_ = reason;
  }

  void OnTick() override { ++ticks_; }

  std::optional<double> timeout_s_;
  std::atomic<ConnectionId> connection_ = 0;
  std::atomic<int> ticks_ = 0;
  std::atomic<bool> has_token_ = false;
  std::atomic<bool> same_user_ = false;
  std::mutex mutex_;
  std::vector<std::string> payloads_;
  absl::Status closed_;
  Transport transport_{*this};
};

std::string Bytes(std::string payload) {
  return test::BytesOf(Seal(1, std::move(payload)));
}

TEST(Transport, DeliversWhatWasQueuedInOrderBeforeItStops) {
  for (const std::string token : {"", kToken}) {
    End server(60);
    End client(60);
    client.Connect(server.Listen(token), token);
    const std::vector<std::string> sent = {"first", "",
                                           std::string(8 << 20, 'x'), "last"};
    for (const std::string& payload : sent) client.Send(payload);
    client.transport().Stop();
    EXPECT_TRUE(
        Failed(server.AwaitClose(), StatusCode::kUnavailable, "closed"));
    EXPECT_TRUE(server.Received() == sent);
    EXPECT_EQ(server.peer_has_token(), !token.empty());
    EXPECT_EQ(client.peer_has_token(), !token.empty());
  }
}

TEST(Transport, GoesOnInBothDirectionsWhenItChangesItsKey) {
  End server(60);
  End client(60);
  client.Connect(server.Listen(kToken), kToken);
  const std::string large(kBytesPerKey / 2 + 1, 'x');
  for (size_t count = 1; count <= 3; ++count) {
    client.Send(count < 3 ? large : "last");
    server.Send("answer");
    ASSERT_TRUE(Eventually([&] { return client.Received().size() == count; }));
  }
  client.transport().Stop();
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kUnavailable, "closed"));
  EXPECT_EQ(server.Received().back(), "last");
}

TEST(Transport, NeverDeliversADamagedFrame) {
  End server;
  const LoopbackClient client(server.Listen().port);
  std::string damaged = Bytes("two");
  damaged.back() = '!';
  client.Send(Bytes("one") + damaged + Bytes("three"));
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kDataLoss, "checksum"));
  EXPECT_THAT(server.Received(), ElementsAre("one"));
}

TEST(Transport, AStrangerMaySendOnlyAFewSmallFrames) {
  const std::string most(kMaxStrangerPayload, 'x');
  for (const auto& [bytes, complaint] :
       {std::pair(Seal(1, most + "x")->header, "limit of 4096"),
        std::pair(Bytes(most) + Bytes(most), "said too much")}) {
    End server;
    const LoopbackClient client(server.Listen().port);
    client.Send(Bytes("") + bytes);
    EXPECT_TRUE(
        Failed(server.AwaitClose(), StatusCode::kResourceExhausted, complaint));
  }
}

TEST(Transport, NeitherHeartbeatsNorSilenceKeepAStrangerIn) {
  End server;
  const Address address = server.Listen();
  const LoopbackClient silent(address.port);
  End beating(60);
  beating.Connect(address);
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kDeadlineExceeded,
                     "no greeting within 10 s"));
  EXPECT_EQ(silent.ReadToEnd(), "");
}

TEST(Transport, ACrowdOfIdleConnectionsKeepsNobodyOut) {
  End server(60);
  const Address address = server.Listen();
  std::list<LoopbackClient> crowd;
  while (crowd.size() <= kMaxStrangers) crowd.emplace_back(address.port);
  EXPECT_EQ(crowd.front().ReadToEnd(), "");
  // It was not the deadline that ended the first.
  EXPECT_LT(server.ticks() * kTickSeconds, kStrangerSeconds);
  End client(60);
  client.Connect(address);
  client.Send("hello");
  EXPECT_TRUE(Eventually([&] { return !server.Received().empty(); }));
}

TEST(Transport, OneThatDialsWithATokenInsistsOnIt) {
  for (const char* other : {"another token", ""}) {
    End server(60);
    End client(60);
    client.Connect(server.Listen(other), kToken);
    EXPECT_TRUE(Failed(client.AwaitClose(), StatusCode::kPermissionDenied,
                       "another token, or none"));
    EXPECT_FALSE(client.was_opened());
    EXPECT_FALSE(server.was_opened());
  }
}

TEST(Transport, APeerWithoutTheTokenIsNeverSaidToHaveIt) {
  End server;
  End client;
  client.Connect(server.Listen(kToken));
  server.AwaitOpen();
  EXPECT_FALSE(server.peer_has_token());
}

TEST(Transport, AHandshakeMayNotGoOnAndOn) {
  End server;
  const LoopbackClient client(server.Listen(kToken).port);
  // Records of 4,096 bytes, the first of which begins a greeting of 65,536.
  const std::string record =
      std::string("\x16\x03\x01\x10\x00\x01\x01\x00\x00", 9) +
      std::string(4092, 'x');
  client.Send(record + record + record);
  client.ReadToEnd();
  EXPECT_LT(server.ticks() * kTickSeconds, kStrangerSeconds);
}

TEST(Transport, KnowsThisUsersConnections) {
  End server;
  End client;
  client.Connect(server.Listen());
  server.AwaitOpen();
  client.AwaitOpen();
  EXPECT_TRUE(server.peer_is_same_user());
  EXPECT_TRUE(client.peer_is_same_user());
}

TEST(Transport, AndThoseOfOtherUsers) {
  End server;
  const uint16_t port = server.Listen().port;
  const int own = setfsuid(geteuid() + 1);
  const LoopbackClient client(port);
  if (setfsuid(own) == own) {
    GTEST_SKIP()
        << "only root, outside a sandbox, can make another user's socket";
  }
  client.Send(Bytes(""));
  server.AwaitOpen();
  EXPECT_FALSE(server.peer_is_same_user());
}

TEST(Transport, SilenceCountsAsDeath) {
  End server(0.2);
  const LoopbackClient client(server.Listen().port);
  client.Send(Bytes(""));
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kDeadlineExceeded,
                     "nothing was heard for 0.2 s"));
}

TEST(Transport, HeartbeatsKeepAnIdleConnectionOpen) {
  constexpr double kTimeout = 1.5;
  End server(kTimeout);
  End client(kTimeout);
  client.Connect(server.Listen());
  ASSERT_TRUE(
      Eventually([&] { return server.ticks() * kTickSeconds > 2 * kTimeout; }));
  EXPECT_OK(server.closed());
  EXPECT_OK(client.closed());
  EXPECT_THAT(server.Received(), testing::IsEmpty());
}

TEST(Transport, APortThatIsVacantOrTakenIsAnError) {
  const Address vacated = End().Listen();
  EXPECT_FALSE(IsListening(vacated));
  End client;
  client.Connect(vacated);
  EXPECT_TRUE(Failed(client.AwaitClose(), StatusCode::kUnavailable, "refused"));

  End first;
  const Address taken = first.Listen();
  EXPECT_TRUE(IsListening(taken));
  EXPECT_TRUE(Failed(End().transport().Listen(taken), StatusCode::kUnavailable,
                     "already in use"));
}

}  // namespace
}  // namespace tandem::internal
