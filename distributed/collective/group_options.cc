#include "tandem/distributed/collective/group_options.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/net/address.h"
#include "tandem/distributed/net/sockets.h"

namespace tandem {
namespace {

std::string TextVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int64_t NumberVariable(const char* name, int64_t least, int64_t most,
                       std::optional<int64_t> fallback = std::nullopt) {
  const std::string text = TextVariable(name);
  const std::optional<int64_t> number =
      text.empty() ? fallback : internal::ParseInteger(text);
  if (number && *number >= least && *number <= most) return *number;
  throw ArgError(absl::StrCat("the launcher's variable ", name,
                              " must be a whole number from ", least, " to ",
                              most, ", not ", internal::Quoted(text)));
}

// Of a list such as "gpu[07-12,20],cpu3".
std::string FirstHost(std::string_view list) {
  std::string host;
  for (size_t stop = list.find_first_of(",[");;
       stop = list.find_first_of(",[")) {
    host += list.substr(0, stop);
    if (stop == std::string_view::npos || list[stop] == ',') return host;
    list.remove_prefix(stop + 1);
    host += list.substr(0, list.find_first_of("-,]"));
    list.remove_prefix(std::min(list.find(']'), list.size() - 1) + 1);
  }
}

struct Launch {
  const char* size;
  const char* rank;
  const char* local_rank;
  // Tells whether there are several machines.
  const char* placement;
};

constexpr Launch kTorchrun = {"WORLD_SIZE", "RANK", "LOCAL_RANK",
                              "LOCAL_WORLD_SIZE"};
// A batch script has SLURM_NTASKS too, but only the tasks of srun are ranks.
constexpr Launch kSrun = {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID",
                          "SLURM_LOCALID", "SLURM_STEP_NUM_NODES"};

// The same for all tasks of a step, and below the ports that the kernel hands
// out.
int64_t PortOfStep() {
  constexpr int64_t kAny = std::numeric_limits<uint32_t>::max();
  return 20'000 + (NumberVariable("SLURM_JOB_ID", 0, kAny, 0) * 10 +
                   NumberVariable("SLURM_STEP_ID", 0, kAny, 0)) %
                      9'000;
}

void FillIn(GroupOptions& options) {
  // torchrun may itself be a task of srun.
  const bool slurm = TextVariable(kTorchrun.size).empty() ||
                     TextVariable(kTorchrun.rank).empty();
  const Launch& launch = slurm ? kSrun : kTorchrun;
  const auto size = static_cast<int>(
      NumberVariable(launch.size, 1, internal::kMaxGroupSize, 1));
  if (size == 1) return;
  options.size = size;
  options.rank = static_cast<int>(NumberVariable(launch.rank, 0, size - 1));
  options.local_rank = static_cast<int>(
      NumberVariable(launch.local_rank, 0, size - 1, options.rank));
  options.launcher_serves_store =
      !slurm && TextVariable("TORCHELASTIC_USE_AGENT_STORE") == "True";

  const bool spread =
      slurm ? NumberVariable(launch.placement, 1, size, 1) > 1
            : NumberVariable(launch.placement, 1, size, size) < size;
  // A launcher of the user's own may not say how it has placed the ranks.
  const bool unsaid = !slurm && TextVariable(launch.placement).empty();
  if (options.interface.empty() &&
      (spread || (unsaid && !TextVariable("MASTER_ADDR").empty() &&
                  internal::IsAnotherMachine(TextVariable("MASTER_ADDR"))))) {
    throw ArgError(
        "the ranks are on several machines, so name the network interface that "
        "they may use, as in learners.interface=eth0; they are not "
        "authenticated, and only a trusted network will do");
  }
  std::string host = TextVariable("MASTER_ADDR");
  if (host.empty() && slurm)
    host = FirstHost(TextVariable("SLURM_STEP_NODELIST"));
  if (host.empty()) {
    throw ArgError(
        "the launcher's variable MASTER_ADDR must name the machine of rank 0");
  }
  const int64_t port =
      NumberVariable("MASTER_PORT", 1, 65535,
                     slurm ? std::optional(PortOfStep()) : std::nullopt);
  // On rank 0's machine, its name may stand for another interface than the
  // store's.
  const bool together = options.interface.empty() ||
                        (!spread && !TextVariable(launch.placement).empty()) ||
                        (slurm && TextVariable("SLURM_NODEID") == "0" &&
                         TextVariable("MASTER_ADDR").empty());
  if (together && !options.launcher_serves_store) {
    host = internal::OrThrow(internal::AddressOfInterface(
        options.interface.empty() ? "lo" : options.interface));
  }
  options.store =
      internal::Address{.host = host, .port = static_cast<uint16_t>(port)}
          .ToString();
}

}  // namespace

absl::StatusOr<GroupOptions> FromLauncher(GroupOptions options) {
  return internal::Catching([&]() -> absl::StatusOr<GroupOptions> {
    FillIn(options);
    return std::move(options);
  });
}

}  // namespace tandem
