// Atari-sized unrolls over loopback: through a bare Asio socket, and as
// Tandem's messages with and without TLS.
#include <ATen/Parallel.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/zeros.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <functional>
#include <future>
#include <semaphore>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "benchmark/benchmark.h"
#include "tandem/distributed/net/transport.h"
#include "tandem/distributed/wire/messages.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/encoding/codec.h"

namespace tandem::internal {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// An actor with two shards: it fills one while the other travels.
constexpr int kShards = 2;

// Of 20 steps of this many environments.
TensorDict AtariUnroll(int64_t envs) {
  const auto pixels = [&] {
    return at::randint(256, {20, envs, 4, 84, 84}, at::kByte);
  };
  return {{{"pixels", pixels()},
           {"action", at::zeros({20, envs}, at::kLong)},
           {"logits", at::zeros({20, envs, 6})},
           {{"next", "pixels"}, pixels()},
           {{"next", "reward"}, at::zeros({20, envs, 1})},
           {{"next", "done"}, at::zeros({20, envs, 1}, at::kBool)}},
          {20, envs}};
}

// The same bytes in as many buffers, with blocking calls and no framing.
void Bare(benchmark::State& state) {
  const int64_t bytes = DataBytes(AtariUnroll(state.range(0)));
  const std::vector<std::string> sources(kShards, std::string(bytes, 'x'));
  std::vector<std::string> targets = sources;
  asio::io_context context;
  tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
  tcp::socket out(context);
  out.connect(acceptor.local_endpoint());
  tcp::socket in = acceptor.accept();
  const auto all = [](const boost::system::error_code& error, size_t /*done*/) {
    return error ? 0 : size_t{1} << 20;
  };
  const std::jthread sender([&] {
    for (int64_t i = 0; i < state.max_iterations; ++i)
      asio::write(out, asio::buffer(sources[i % kShards]), all);
  });
  for (int64_t i = 0; state.KeepRunning(); ++i)
    asio::read(in, asio::buffer(targets[i % kShards]), all);
  state.SetBytesProcessed(state.iterations() * bytes);
}

class End final : private TransportDelegate {
 public:
  explicit End(std::function<void(End&, const Message&)> on_message)
      : on_message_(std::move(on_message)) {}
  ~End() override { transport_.Stop(); }

  Transport& transport() { return transport_; }
  void AwaitOpen() { opened_.acquire(); }
  void Send(const Message& message) {
    transport_.Post(
        [this, frame = SealMessage(message)] { transport_.Send(id_, frame); });
  }

 private:
  void OnOpen(ConnectionId id) override {
    id_ = id;
    transport_.Trust(id, 60);
    opened_.release();
  }
  void OnFrame(ConnectionId /*id*/, const Frame& frame) override {
    on_message_(*this, ParseMessage(frame).value());
  }
  void OnClose(ConnectionId /*id*/, const absl::Status& /*reason*/) override {}
  void OnTick() override {}

  std::function<void(End&, const Message&)> on_message_;
  ConnectionId id_ = 0;
  std::binary_semaphore opened_{0};
  Transport transport_{*this};
};

// From an actor's buffers to checked TensorDicts in the learner, each ordered
// when the one before has arrived.
void Messages(benchmark::State& state, const std::string& token) {
  at::set_num_threads(1);
  const std::array<TensorDict, kShards> unrolls = {AtariUnroll(state.range(0)),
                                                   AtariUnroll(state.range(0))};
  std::counting_semaphore<> ordered(kShards);
  End actor(
      [&](End& /*self*/, const Message& /*order*/) { ordered.release(); });
  End learner([&](End& self, const Message& message) {
    CheckSameLayout(
        std::get<UnrollMessage>(message).data.value_or(TensorDict()),
        unrolls.front(), "it does not fit");
    self.Send(CollectMessage{});
  });
  actor.transport().Connect(
      learner.transport().Listen({.host = "127.0.0.1"}, token).value(), token);
  for (End* end : {&learner, &actor}) end->transport().Start();
  for (End* end : {&learner, &actor}) end->AwaitOpen();

  for (int64_t i = 0; state.KeepRunning(); ++i) {
    ordered.acquire();
    actor.Send(UnrollMessage{.data = unrolls[i % kShards]});
    for (int shard = 0; i + 1 == state.max_iterations && shard < kShards;
         ++shard) {
      ordered.acquire();
    }
  }
  state.SetBytesProcessed(state.iterations() * DataBytes(unrolls.front()));
}

void Sizes(benchmark::Benchmark* run) {
  run->ArgName("envs")
      ->Arg(4)
      ->Arg(32)
      ->UseRealTime()
      ->MeasureProcessCPUTime()
      ->MinTime(1)
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK(Bare)->Apply(Sizes);
BENCHMARK_CAPTURE(Messages, plain, "")->Apply(Sizes);
BENCHMARK_CAPTURE(Messages, tls, "a token of some length")->Apply(Sizes);

}  // namespace
}  // namespace tandem::internal
