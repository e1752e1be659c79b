#include "tandem/distributed/actor/actor.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/deadline.h"
#include "tandem/base/files/file.h"
#include "tandem/base/process/handover.h"
#include "tandem/base/process/heap.h"
#include "tandem/base/process/worker_process.h"
#include "tandem/base/rng.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/actor/actor_session.h"
#include "tandem/distributed/actor/local_actors.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/net/token.h"

namespace tandem::internal {
namespace {

constexpr double kFirstPauseSeconds = 0.05;
constexpr double kLongestPauseSeconds = 2;

using Serve = std::function<absl::Status(
    const LinkSettings&, const std::function<void()>& on_joined)>;

Serve ServeFor(const ActorSettings& settings) {
  const RemoteActorOptions& options = settings.options;
  if (options.count < 0 || options.count > kMaxLocalActors) {
    throw ArgError(absl::StrCat("a host's count must be from 0 to ",
                                kMaxLocalActors, ", not ", options.count));
  }
  if (options.count == 0) {
    return [device = OwnDevice(options.device)](const auto& link,
                                                const auto& on_joined) {
      return ServeLearners(link, device, on_joined);
    };
  }
  AllowManyOpenFiles();  // Each process takes two.
  const ActorPoolSettings pool = {
      .pool = {.count = options.count, .devices = EachDevice({options.device})},
      .on_news = options.on_news,
      .make_pool = settings.make_pool};
  return [pool](const auto& link, const auto& on_joined) {
    return HostActors(link, pool, on_joined);
  };
}

absl::Status Run(const ActorSettings& settings) {
  const RemoteActorOptions& options = settings.options;
  const Serve serve = ServeFor(settings);
  LinkSettings link = {
      .learner = Address(),
      .token = options.token_file.empty()
                   ? ""
                   : OrThrow(ReadToken(options.token_file)),
      .trust_anyone = options.insecure || !settings.private_token.empty(),
      .hello = HelloMessage{.pid = getpid(),
                            .host = HostName(),
                            .id = NewToken(),
                            .private_token = settings.private_token}};
  const auto tell = [&](const std::string& news) {
    if (options.on_news) options.on_news(news);
  };
  // So that actors that lost their learner together do not come back together.
  Rng jitter(std::hash<std::string>()(link.hello.id));
  bool has_served = false;
  double pause_s = kFirstPauseSeconds;
  for (Deadline patience(options.wait_s);;
       pause_s = std::min(2 * pause_s, kLongestPauseSeconds)) {
    const absl::StatusOr<std::string> address = settings.find_learner();
    absl::Status status = address.status();
    if (has_served && absl::IsAlreadyExists(status)) return absl::OkStatus();
    bool joined = false;
    if (address.ok()) {
      TANDEM_ASSIGN_OR_RETURN(link.learner, Address::Parse(*address));
      status = serve(link, [&] {
        joined = has_served = true;
        tell("collecting for " + Printable(*address));
      });
    }
    if (!absl::IsUnavailable(status) && !absl::IsNotFound(status))
      return status;
    if (joined) {
      if (!settings.private_token.empty()) return status;

      patience = Deadline(options.wait_s);
      pause_s = kFirstPauseSeconds;
    }
    if (patience.Passed()) return status;
    if (pause_s == kFirstPauseSeconds) {
      tell(absl::StrCat(Printable(status.message()), "; trying again for ",
                        options.wait_s, " s"));
    }
    std::this_thread::sleep_for(
        std::chrono::duration<double>(pause_s * jitter.Uniform(0.5, 1)));
  }
}

}  // namespace

absl::Status KeepJoining(const ActorSettings& settings) {
  return Catching([&] { return Run(settings); });
}

namespace {

absl::Status ActorMain(std::span<const std::string> arguments) {
  if (arguments.size() != 3) {
    return absl::InvalidArgumentError(
        "an actor needs an address, a device and a descriptor");
  }
  KeepFreedMemory();
  return KeepJoining({.options = RemoteActorOptions{.device = arguments[1]},
                      .find_learner = [&] { return arguments[0]; },
                      .private_token = Handover::Take(arguments[2])});
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker(kActorRole, ActorMain));

}  // namespace

}  // namespace tandem::internal
