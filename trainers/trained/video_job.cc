#include "tandem/trainers/trained/video_job.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/text.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/trainers/config/peek.h"

namespace tandem::internal {
namespace {

// The built-in environments that Gymnasium has under the same id.
constexpr auto kTwins = std::to_array<std::string_view>(
    {"Acrobot-v1", "Ant-v5", "CartPole-v1", "HalfCheetah-v5", "Hopper-v5",
     "MountainCar-v0", "MountainCarContinuous-v0", "Pendulum-v1",
     "Walker2d-v5"});

void ChooseTwin(Job& job) {
  job.env_args = WithChanges(job.env_args);
  if (Peek(job.env_args, "max_episode_steps", "") == "0")
    job.env_args.Set({.name = "max_episode_steps", .items = {"-1"}});
  if (job.env_id == "CartPoleNoVelocity-v1") {
    job.env_args.Set({.name = "wrappers",
                      .items = {"tandem_worker.video:WithoutVelocities"},
                      .is_list = true});
    job.env_id = "CartPole-v1";
  } else if (job.env_id == "DeviceCartPole-v1") {
    job.env_id = "CartPole-v1";
  } else if (std::ranges::count(kTwins, job.env_id) == 0) {
    throw ArgError(
        absl::StrCat("nothing can draw ", Quoted(job.env_id),
                     "; a video needs an environment of Gymnasium's or "
                     "PettingZoo's, or a built-in one that Gymnasium has too"));
  }
  job.env_id.insert(0, kGymPrefix);
  job.env_device = "cpu";
}

}  // namespace

Job JobToFilm(Job job, const std::filesystem::path& file, int64_t steps) {
  const std::string ending = absl::AsciiStrToLower(file.extension().string());
  if (ending != ".gif" && ending != ".mp4" && ending != ".webm") {
    throw ArgError(absl::StrCat(
        "a video's name must end with .gif, .mp4 or .webm, unlike ",
        Quoted(file.string())));
  }
  if (!IsPythonEnv(job.env_id)) ChooseTwin(job);
  job.env_workers = 0;
  job.env_python = WithChanges(job.env_python);
  job.env_python.Set(
      {.name = kVideoOption, .items = {std::filesystem::absolute(file)}});
  job.env_python.Set(
      {.name = kVideoStepsOption, .items = {absl::StrCat(steps)}});
  return job;
}

}  // namespace tandem::internal
