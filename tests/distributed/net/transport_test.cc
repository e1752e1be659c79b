#include "tandem/distributed/net/transport.h"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/loopback_client.h"

namespace tandem::internal {
namespace {

using absl::StatusCode;
using test::Eventually;
using test::Failed;
using test::LoopbackClient;
using testing::ElementsAre;

// One end of one connection, which remembers what happened to it.
class End final : public Transport::Delegate {
 public:
  // With a timeout, it trusts its peer.
  explicit End(std::optional<double> timeout_s = std::nullopt)
      : timeout_s_(timeout_s) {}
  ~End() override { transport_.Stop(); }

  Transport& transport() { return transport_; }

  Address Listen() {
    const Address address = transport_.Listen({.host = "127.0.0.1"}).value();
    transport_.Start();
    return address;
  }

  void Connect(const Address& address, double patience_s = 60) {
    transport_.Connect(address, patience_s);
    transport_.Start();
  }

  void Send(std::string payload) {
    ASSERT_TRUE(Eventually([this] { return connection_ != 0; }));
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

 private:
  void OnOpen(ConnectionId id) override {
    if (timeout_s_) transport_.Trust(id, *timeout_s_);
    connection_ = id;
  }

  void OnFrame(ConnectionId /*id*/, uint16_t /*type*/,
               std::string payload) override {
    const std::scoped_lock lock(mutex_);
    payloads_.push_back(std::move(payload));
  }

  void OnClose(ConnectionId /*id*/, const absl::Status& reason) override {
    const std::scoped_lock lock(mutex_);
    closed_ = reason;
  }

  void OnTick() override { ++ticks_; }

  std::optional<double> timeout_s_;
  std::atomic<ConnectionId> connection_ = 0;
  std::atomic<int> ticks_ = 0;
  std::mutex mutex_;
  std::vector<std::string> payloads_;
  absl::Status closed_;
  Transport transport_{*this};
};

std::string Bytes(std::string payload) {
  const auto frame = Seal(1, std::move(payload));
  return frame->header + frame->payload;
}

TEST(Transport, DeliversWhatWasQueuedInOrderBeforeItStops) {
  End server(60);
  End client(60);
  client.Connect(server.Listen());
  const std::vector<std::string> sent = {"first", "", std::string(8 << 20, 'x'),
                                         "last"};
  for (const std::string& payload : sent) client.Send(payload);
  client.transport().Stop();
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kUnavailable, "closed"));
  EXPECT_TRUE(server.Received() == sent);
}

TEST(Transport, JoinsAFrameThatComesAByteAtATime) {
  End server;
  const LoopbackClient client(server.Listen().port);
  for (const char byte : Bytes("one") + Bytes("two")) client.Send({&byte, 1});
  ASSERT_TRUE(Eventually([&] { return server.Received().size() == 2; }));
  EXPECT_THAT(server.Received(), ElementsAre("one", "two"));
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

TEST(Transport, AStrangerMaySendOnlySmallFrames) {
  End server;
  const LoopbackClient client(server.Listen().port);
  client.Send(
      Seal(1, std::string(Transport::kMaxUntrustedPayload + 1, 'x'))->header);
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kResourceExhausted,
                     "limit of 4096"));
}

TEST(Transport, SilenceCountsAsDeath) {
  End server(0.2);
  const LoopbackClient client(server.Listen().port);
  EXPECT_TRUE(Failed(server.AwaitClose(), StatusCode::kDeadlineExceeded,
                     "nothing was heard for 0.2 s"));
}

TEST(Transport, HeartbeatsKeepAnIdleConnectionOpen) {
  constexpr double kTimeout = 1.5;
  End server(kTimeout);
  End client(kTimeout);
  client.Connect(server.Listen());
  ASSERT_TRUE(Eventually(
      [&] { return server.ticks() * Transport::kTickSeconds > 2 * kTimeout; }));
  EXPECT_OK(server.closed());
  EXPECT_OK(client.closed());
  EXPECT_THAT(server.Received(), testing::IsEmpty());
}

TEST(Transport, KeepsDiallingUntilThePeerListensOrPatienceEnds) {
  const Address vacated = End().Listen();
  End impatient;
  impatient.Connect(vacated, 0.2);
  End patient;
  patient.Connect(vacated);
  EXPECT_TRUE(Failed(impatient.AwaitClose(), StatusCode::kUnavailable,
                     "cannot connect to " + vacated.ToString()));

  End server;
  ASSERT_OK(server.transport().Listen(vacated));
  server.transport().Start();
  patient.Send("hello");
  EXPECT_TRUE(Eventually(
      [&] { return server.Received() == std::vector<std::string>{"hello"}; }));
}

TEST(Transport, ATakenPortIsAnError) {
  End first;
  EXPECT_TRUE(Failed(End().transport().Listen(first.Listen()),
                     StatusCode::kUnavailable, "already in use"));
}

}  // namespace
}  // namespace tandem::internal
