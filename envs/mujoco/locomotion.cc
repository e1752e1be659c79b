// "HalfCheetah-v5", "Hopper-v5", "Walker2d-v5" and "Ant-v5", with Gymnasium's
// observations, rewards and terminations: run forwards, with little effort,
// without falling.

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/envs/mujoco/physics.h"
#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

constexpr double kAny = std::numeric_limits<double>::infinity();

// What sets one robot apart.
struct Robot {
  const char* xml_file;
  int frame_skip;
  double ctrl_cost_weight;
  double reset_noise_scale;
  // Of a reset's velocities; otherwise it is uniform.
  bool normal_noise;
  double max_observed_speed = kAny;
  // It is healthy, and earns 1 for each step, while within these. One without a
  // least height is never unhealthy, and earns nothing.
  std::optional<double> min_height;
  double max_height = kAny;
  double max_tilt = kAny;
  double max_value = kAny;
  // It moves in three dimensions, feels contacts, and is measured by its torso.
  bool spatial = false;
};

constexpr Robot kHalfCheetah = {.xml_file = "half_cheetah.xml",
                                .frame_skip = 5,
                                .ctrl_cost_weight = 0.1,
                                .reset_noise_scale = 0.1,
                                .normal_noise = true};
constexpr Robot kHopper = {.xml_file = "hopper.xml",
                           .frame_skip = 4,
                           .ctrl_cost_weight = 1e-3,
                           .reset_noise_scale = 5e-3,
                           .normal_noise = false,
                           .max_observed_speed = 10,
                           .min_height = 0.7,
                           .max_tilt = 0.2,
                           .max_value = 100};
constexpr Robot kWalker = {.xml_file = "walker2d_v5.xml",
                           .frame_skip = 4,
                           .ctrl_cost_weight = 1e-3,
                           .reset_noise_scale = 5e-3,
                           .normal_noise = false,
                           .max_observed_speed = 10,
                           .min_height = 0.8,
                           .max_height = 2,
                           .max_tilt = 1};
constexpr Robot kAnt = {.xml_file = "ant.xml",
                        .frame_skip = 5,
                        .ctrl_cost_weight = 0.5,
                        .reset_noise_scale = 0.1,
                        .normal_noise = true,
                        .min_height = 0.2,
                        .max_height = 1,
                        .spatial = true};

constexpr size_t kMaxState = 256;
constexpr size_t kMaxObservation = 192;
constexpr int kTorso = 1;

std::unique_ptr<Physics> LoadPhysics(const Args& args, const Robot& robot) {
  // Without a folder, it is one of Gymnasium's.
  const std::filesystem::path given = args.Get("xml_file", robot.xml_file);
  try {
    return std::make_unique<Physics>(
        given.has_parent_path() ? given : ModelFolder() / given);
  } catch (const std::runtime_error& error) {
    args.Refuse("xml_file", "cannot be loaded: " + Printable(error.what()));
  }
}

class Locomotion {
 public:
  // Observe cannot work the contact forces out again, so the observation is
  // kept.
  struct State {
    std::array<double, kMaxState> physics;
    // How far it has come.
    double x;
    std::array<float, kMaxObservation> observation;
  };

  static constexpr int64_t kMaxEpisodeSteps = 1000;

  Locomotion(const Args& args, const Robot& robot)
      : robot_(robot),
        physics_(LoadPhysics(args, robot)),
        frame_skip_(
            args.Get("frame_skip", robot.frame_skip, {.min = 1, .max = 1000})),
        forward_weight_(args.Get("forward_reward_weight", 1.0)),
        ctrl_weight_(args.Get("ctrl_cost_weight", robot.ctrl_cost_weight)),
        noise_(args.Get("reset_noise_scale", robot.reset_noise_scale,
                        {.min = 0, .max = 1e3})),
        contact_weight_(robot.spatial ? args.Get("contact_cost_weight", 5e-4)
                                      : 0),
        healthy_reward_(robot.min_height ? args.Get("healthy_reward", 1.0) : 0),
        terminates_(robot.min_height &&
                    args.Get("terminate_when_unhealthy", true)),
        shows_contacts_(robot.spatial &&
                        args.Get("include_cfrc_ext_in_observation", true)) {
    if (physics_->positions().size() < 3 || physics_->bodies() <= kTorso)
      args.Refuse("xml_file", "has no robot with a position and a height");
    if (std::cmp_greater(physics_->state_size(), kMaxState) ||
        Observed().size() > kMaxObservation) {
      args.Refuse(
          "xml_file",
          absl::StrCat("has too large a robot: its state may have ", kMaxState,
                       " numbers, and its observation ", kMaxObservation));
    }
  }

  EnvSpecs Specs() const {
    const std::span<const double> ranges = physics_->control_ranges();
    const at::Tensor bounds =
        at::tensor(at::ArrayRef(ranges.data(), ranges.size()), at::kFloat)
            .view({-1, 2});
    return {.observation = Unbounded({std::ssize(Observed())}),
            .action = Bounded(bounds.select(1, 0), bounds.select(1, 1))};
  }

  State Reset(Rng& rng) const {
    const auto uniform = [&] { return 2 * rng.UniformDouble() - 1; };
    physics_->Restart();
    for (double& position : physics_->positions())
      position += noise_ * uniform();
    for (double& velocity : physics_->velocities())
      velocity += noise_ * (robot_.normal_noise ? rng.Normal() : uniform());
    physics_->Settle();
    State state{};
    Record(state);
    return state;
  }

  Outcome Step(State& state, std::span<const float> action,
               Rng& /*rng*/) const {
    physics_->Load(state.physics);
    physics_->Advance(action, frame_skip_);
    if (robot_.spatial) physics_->FindContactForces();
    const double before = state.x;
    Record(state);

    double reward = forward_weight_ * (state.x - before) /
                    (frame_skip_ * physics_->seconds_per_frame());
    for (const double control : action)
      reward -= ctrl_weight_ * control * control;
    if (robot_.spatial) {
      for (const double force : physics_->ContactForces())
        reward -= contact_weight_ * std::min(force * force, 1.0);
    }
    const bool healthy = IsHealthy();
    return {
        .reward = static_cast<float>(reward + (healthy ? healthy_reward_ : 0)),
        .terminated = terminates_ && !healthy};
  }

  static void Observe(const State& state, std::span<float> out) {
    std::copy_n(state.observation.begin(), out.size(), out.begin());
  }

 private:
  // The positions before this one say where it is on the ground.
  size_t HeightIndex() const { return robot_.spatial ? 2 : 1; }

  std::vector<double> Observed() const {
    const std::span<double> positions =
        physics_->positions().subspan(HeightIndex());
    std::vector<double> values(positions.begin(), positions.end());
    for (const double velocity : physics_->velocities()) {
      values.push_back(std::clamp(velocity, -robot_.max_observed_speed,
                                  robot_.max_observed_speed));
    }
    if (!shows_contacts_) return values;
    for (const double force : physics_->ContactForces().subspan(6))
      values.push_back(std::clamp(force, -1.0, 1.0));
    return values;
  }

  void Record(State& state) const {
    physics_->Save(state.physics);
    state.x =
        robot_.spatial ? physics_->BodyX(kTorso) : physics_->positions()[0];
    std::ranges::transform(
        Observed(), state.observation.begin(),
        [](double value) { return static_cast<float>(value); });
  }

  bool IsHealthy() const {
    const std::span<double> positions = physics_->positions();
    const double height = positions[HeightIndex()];
    const auto within = [&](double value) {
      return std::abs(value) < robot_.max_value;
    };
    return height > robot_.min_height.value_or(-kAny) &&
           height < robot_.max_height &&
           std::abs(positions[2]) < robot_.max_tilt &&
           std::ranges::all_of(positions.subspan(2), within) &&
           std::ranges::all_of(physics_->velocities(), within);
  }

  Robot robot_;
  std::unique_ptr<Physics> physics_;
  int frame_skip_;
  double forward_weight_;
  double ctrl_weight_;
  double noise_;
  double contact_weight_;
  double healthy_reward_;
  bool terminates_;
  bool shows_contacts_;
};

template <const Robot& kRobot>
class Of : public Locomotion {
 public:
  explicit Of(const Args& args) : Locomotion(args, kRobot) {}
};

TANDEM_REGISTER_ENV("HalfCheetah-v5", Of<kHalfCheetah>);
TANDEM_REGISTER_ENV("Hopper-v5", Of<kHopper>);
TANDEM_REGISTER_ENV("Walker2d-v5", Of<kWalker>);
TANDEM_REGISTER_ENV("Ant-v5", Of<kAnt>);

}  // namespace
}  // namespace tandem::internal
