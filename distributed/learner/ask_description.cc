#include "tandem/distributed/learner/ask_description.h"

#include <chrono>
#include <cstdint>
#include <future>
#include <map>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/distributed/actor/local_actors.h"
#include "tandem/distributed/learner/admission.h"
#include "tandem/distributed/learner/greeting.h"
#include "tandem/distributed/learner/round_source.h"
#include "tandem/distributed/net/transport.h"
#include "tandem/distributed/wire/identity.h"

namespace tandem::internal {
namespace {

class SpecServer final : private TransportDelegate {
 public:
  SpecServer(const Job& job, ActorOptions options, int local_rank)
      : options_(std::move(options)),
        admission_(options_, local_rank),
        build_(BuildFor(job)) {
    JobMessage message = JobMessageFor(job, options_);
    message.describe = true;
    job_ = SealMessage(message);
    OrThrow(admission_.Listen(transport_));
    options_.count = 1;
    local_ = LocalActors(options_, local_rank, admission_.local(),
                         admission_.private_token());
  }
  ~SpecServer() override { transport_.Stop(); }

  uint16_t port() const { return admission_.local().port; }

  std::string Await() {
    Emit({.name = "listening",
          .fields = {{"address", admission_.advertised().ToString()}}});
    std::future<absl::StatusOr<std::string>> answer = answer_.get_future();
    transport_.Start();
    // ThreadSanitizer holds back a signal's handler for as long as the thread
    // waits for a future, so an untimed wait could not be interrupted there.
    while (answer.wait_for(std::chrono::duration<double>(kTickSeconds)) !=
           std::future_status::ready) {
    }
    return OrThrow(answer.get());
  }

 private:
  struct Visitor {
    HelloMessage hello;
    bool local;
  };

  void OnOpen(ConnectionId /*id*/) override {}
  void OnClose(ConnectionId id, const absl::Status& /*reason*/) override {
    visitors_.erase(id);
  }

  void OnFrame(ConnectionId id, const Frame& frame) override {
    if (over_) return;
    const absl::Status status = Catching([&] { return Handle(id, frame); });
    if (status.ok()) return;
    const std::string reason(status.message());
    transport_.Send(id, SealMessage(GoodbyeMessage{.error = reason}));
    transport_.Close(id);
    const auto visitor = visitors_.extract(id);
    if (visitor.empty()) return;
    if (visitor.mapped().local) {
      End(absl::InvalidArgumentError(reason));
    } else {
      Emit(ActorEvent("actor_refused", visitor.mapped().hello, reason));
    }
  }

  void OnTick() override {
    if (over_) return;
    waited_s_ += kTickSeconds;
    if (options_.cancelled && options_.cancelled()) {
      End(Cancelled());
    } else if (waited_s_ > options_.start_timeout_s) {
      End(absl::DeadlineExceededError(absl::StrCat(
          "after ", options_.start_timeout_s,
          " s no actor has described the environment; start one with: tandem "
          "actor --connect ",
          admission_.advertised().ToString())));
    } else if (const absl::Status status =
                   local_.Maintain(kTickSeconds, /*others_collect=*/false);
               !status.ok()) {
      End(status);
    }
  }

  absl::Status Handle(ConnectionId id, const Frame& frame) {
    TANDEM_ASSIGN_OR_RETURN(const Message message,
                            ParseFromActor(frame, visitors_.contains(id)));
    if (const auto* hello = std::get_if<HelloMessage>(&message)) {
      const absl::StatusOr<bool> local =
          admission_.Check(transport_, id, *hello);
      visitors_.emplace(id, Visitor{*hello, local.value_or(false)});
      TANDEM_RETURN_IF_ERROR(local.status());
      transport_.Trust(id, options_.timeout_s);
      transport_.Send(id, job_);
      return absl::OkStatus();
    }
    if (const auto* goodbye = std::get_if<GoodbyeMessage>(&message))
      return absl::AbortedError(goodbye->error);
    const auto* answer = std::get_if<DescriptionMessage>(&message);
    if (answer == nullptr)
      return absl::DataLossError("it sent a message out of turn");
    TANDEM_RETURN_IF_ERROR(CheckBuild(answer->build, build_, options_));
    End(answer->description);
    return absl::OkStatus();
  }

  void End(absl::StatusOr<std::string> result) {
    over_ = true;
    local_ = LocalActors();
    const FramePtr goodbye = SealMessage(GoodbyeMessage{
        .error = result.ok() ? "it has the environment's specs now"
                             : std::string(result.status().message()),
        .come_back = result.ok() || absl::IsCancelled(result.status())});
    for (const auto& [id, visitor] : visitors_) transport_.Send(id, goodbye);
    answer_.set_value(std::move(result));
  }

  void Emit(const Event& event) const {
    if (options_.on_event) options_.on_event(event);
  }

  ActorOptions options_;
  Admission admission_;
  uint32_t build_;
  FramePtr job_;
  std::promise<absl::StatusOr<std::string>> answer_;

  // For the transport's thread.
  LocalActors local_;
  std::map<ConnectionId, Visitor> visitors_;
  double waited_s_ = 0;
  bool over_ = false;

  Transport transport_{*this};
};

}  // namespace

std::string AskForDescription(const Job& job, ActorOptions& actors,
                              int local_rank) {
  SpecServer server(job, actors, local_rank);
  Address address = OrThrow(ListenAddress(actors));
  address.port = server.port() - local_rank;
  actors.listen = address.ToString();
  return server.Await();
}

}  // namespace tandem::internal
