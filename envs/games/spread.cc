// Cooperative navigation (Lowe et al., 2017): N agents are to cover N landmarks
// without colliding. It has the dynamics of mpe2's simple_spread_v4.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

class Spread {
 public:
  static constexpr int kMostAgents = 8;
  static constexpr int64_t kMaxEpisodeSteps = 25;

  using Point = std::complex<double>;
  struct State {
    std::array<Point, kMostAgents> positions;
    std::array<Point, kMostAgents> velocities;
    std::array<Point, kMostAgents> landmarks;
  };

  explicit Spread(const Args& args)
      : count_(args.Get("N", 3, {.min = 1, .max = kMostAgents})),
        local_ratio_(args.Get("local_ratio", 0.5, {.min = 0, .max = 1})) {}

  std::vector<std::string> Agents() const {
    std::vector<std::string> names(count_);
    for (int i = 0; i < count_; ++i) names[i] = absl::StrCat("agent_", i);
    return names;
  }

  // An agent sees its velocity and position, where each landmark and each other
  // agent is from there, and two zeros for each other agent's silence. It
  // stays, or pushes left, right, down or up.
  EnvSpecs Specs(int /*agent*/) const {
    return {.observation = Unbounded({Seen()}), .action = Categorical(5)};
  }
  // All agents' observations.
  Spec GlobalSpec() const { return Unbounded({count_ * Seen()}); }

  State Reset(Rng& rng) const {
    State state = {};
    for (auto* points : {&state.positions, &state.landmarks}) {
      for (Point& point : std::span(*points).first(count_))
        point = {2 * rng.UniformDouble() - 1, 2 * rng.UniformDouble() - 1};
    }
    return state;
  }

  void Step(State& state, const JointAction& moves, std::span<Outcome> outcomes,
            Rng& /*rng*/) const {
    constexpr double kSeconds = 0.1;
    constexpr double kKeptSpeed = 0.75;
    constexpr std::array<Point, 5> kPushes = {
        {{0, 0}, {-5, 0}, {5, 0}, {0, -5}, {0, 5}}};
    std::array<Point, kMostAgents> forces = {};
    for (int i = 0; i < count_; ++i) {
      forces[i] += kPushes[moves.Index(i)];
      for (int j = i + 1; j < count_; ++j) {
        const Point force = Contact(state.positions[i] - state.positions[j]);
        forces[i] += force;
        forces[j] -= force;
      }
    }
    for (int i = 0; i < count_; ++i) {
      state.positions[i] += kSeconds * state.velocities[i];
      state.velocities[i] =
          kKeptSpeed * state.velocities[i] + kSeconds * forces[i];
    }

    const double uncovered = Uncovered(state);
    for (int i = 0; i < count_; ++i) {
      int collisions = 0;
      for (int j = 0; j < count_; ++j) {
        if (j != i &&
            Length(state.positions[i] - state.positions[j]) < kDiameter)
          ++collisions;
      }
      outcomes[i].reward = static_cast<float>(-(1 - local_ratio_) * uncovered -
                                              local_ratio_ * collisions);
    }
  }

  void Observe(const State& state, int agent, std::span<float> zeros) const {
    auto put = [out = zeros.begin()](Point point) mutable {
      *out++ = static_cast<float>(point.real());
      *out++ = static_cast<float>(point.imag());
    };
    const Point own = state.positions[agent];
    put(state.velocities[agent]);
    put(own);
    for (int i = 0; i < count_; ++i) put(state.landmarks[i] - own);
    for (int i = 0; i < count_; ++i) {
      if (i != agent) put(state.positions[i] - own);
    }
  }

  void ObserveGlobal(const State& state, std::span<float> zeros) const {
    for (int i = 0; i < count_; ++i)
      Observe(state, i, zeros.subspan(i * Seen(), Seen()));
  }

 private:
  static constexpr double kDiameter = 0.3;

  int64_t Seen() const { return int64_t{6} * count_; }
  // std::abs guards against overflow, and takes far longer.
  static double Length(Point point) {
    return std::sqrt(point.real() * point.real() + point.imag() * point.imag());
  }

  // A stiff spring on the overlap, which a softplus smooths.
  static Point Contact(Point apart) {
    constexpr double kStiffness = 100;
    constexpr double kSoftness = 1e-3;
    const double distance = Length(apart);
    const double x = (kDiameter - distance) / kSoftness;
    // Further apart, the force is below any rounding error.
    if (x < -50 || distance == 0) return {};
    const double overlap =
        kSoftness * (std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))));
    return apart * (kStiffness * overlap / distance);
  }

  // The sum over landmarks of the distance to the nearest agent.
  double Uncovered(const State& state) const {
    double sum = 0;
    for (int landmark = 0; landmark < count_; ++landmark) {
      double nearest = std::numeric_limits<double>::infinity();
      for (int i = 0; i < count_; ++i) {
        nearest = std::min(
            nearest, Length(state.positions[i] - state.landmarks[landmark]));
      }
      sum += nearest;
    }
    return sum;
  }

  int count_;
  double local_ratio_;
};

}  // namespace

TANDEM_REGISTER_ENV("Spread-v0", Spread);

}  // namespace tandem::internal
