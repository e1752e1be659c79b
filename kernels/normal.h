// The normal and the tanh-squashed normal distribution of one number.

#ifndef TANDEM_KERNELS_NORMAL_H_
#define TANDEM_KERNELS_NORMAL_H_

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tandem::internal::kernels {

inline constexpr float kHalfLogTwoPi = 0.918938533F;

// What a network may make of the logarithm of a scale.
inline constexpr float kMinLogScale = -20;
inline constexpr float kMaxLogScale = 2;

// At a value that is `standard` scales from the location.
inline float NormalLogDensity(float standard, float log_scale) {
  return -0.5F * standard * standard - log_scale - kHalfLogTwoPi;
}

// Maps the real line into an interval, by tanh.
class Squash {
 public:
  struct Image {
    float tanh;
    float value;
    float log_jacobian;
  };

  Squash(float low, float high)
      : low_(low),
        high_(high),
        radius_((high - low) / 2),
        log_radius_(std::log(radius_)) {}

  float radius() const { return radius_; }

  Image operator()(float x) const {
    // Through this, the log-Jacobian is finite even where tanh rounds to 1.
    const float small = std::exp(-2 * std::abs(x));
    const float tanh = std::copysign((1 - small) / (1 + small), x);
    return {
        .tanh = tanh,
        .value = std::clamp(low_ + (tanh + 1) * radius_, low_, high_),
        .log_jacobian = log_radius_ + 2 * (std::numbers::ln2_v<float> -
                                           std::abs(x) - std::log(1 + small))};
  }

 private:
  float low_;
  float high_;
  float radius_;
  float log_radius_;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_NORMAL_H_
