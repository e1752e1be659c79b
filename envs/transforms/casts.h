// Transforms that change the device or the dtype.

#ifndef TANDEM_ENVS_TRANSFORMS_CASTS_H_
#define TANDEM_ENVS_TRANSFORMS_CASTS_H_

#include <memory>
#include <optional>

#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"

namespace tandem {

class DeviceCastTransform;

namespace internal {
Transform& InsideOf(DeviceCastTransform& cast);
}  // namespace internal

// Without keys, moves the environment's output to `device`, and its input back
// to `orig_device`. With keys, copies only those entries; the results, the
// environment and its composite specs then have no device. docs/transforms.md
// has the rules.
class DeviceCastTransform final : public Transform {
 public:
  // `orig_device` is by default that of the environment.
  explicit DeviceCastTransform(
      at::Device device, std::optional<at::Device> orig_device = std::nullopt,
      const TransformKeys& keys = {});
  ~DeviceCastTransform() override;

  at::Device device() const;
  std::optional<at::Device> orig_device() const;

  EnvSpecs TransformSpecs(EnvSpecs specs) override;
  TensorDict Forward(TensorDict data, const Context& context) override;
  TensorDict Inverse(TensorDict data, const Context& context) override;

 private:
  friend Transform& internal::InsideOf(DeviceCastTransform& cast);

  class Impl;

  std::unique_ptr<Impl> impl_;
};

// Casts from the environment's dtype `from` to `to`, and actions back. Without
// keys it takes every observation, reward and action that has that dtype.
TransformPtr DtypeCast(at::ScalarType from, at::ScalarType to,
                       const TransformKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_CASTS_H_
