// Changes of device and dtype.

#ifndef TANDEM_ENVS_TRANSFORMS_CASTS_H_
#define TANDEM_ENVS_TRANSFORMS_CASTS_H_

#include <cstddef>
#include <map>
#include <optional>

#include "tandem/envs/transforms/keyed.h"
#include "tandem/modules/transform.h"

namespace tandem {

// Without keys, moves the whole container to `device`, and on the way in back
// to `orig_device`. With any, copies just those entries, and the results, the
// environment and its composite specs have no device; docs/devices.md has the
// rules.
class DeviceCastTransform final : public internal::KeyedTransform {
 public:
  // `orig_device` is by default that of the environment.
  explicit DeviceCastTransform(
      at::Device device, std::optional<at::Device> orig_device = std::nullopt,
      const TransformKeys& keys = {});

  at::Device device() const { return device_; }
  std::optional<at::Device> orig_device() const { return orig_device_; }

  EnvSpecs TransformSpecs(EnvSpecs specs) override;
  TensorDict Forward(TensorDict data, const Context& context) override;
  TensorDict Inverse(TensorDict data, const Context& context) override;

 private:
  at::Tensor Outward(size_t i, const at::Tensor& value) const override;
  at::Tensor Inward(size_t i, const at::Tensor& value) const override;
  Spec OutwardSpec(size_t i, const Spec& spec) override;
  Spec InwardSpec(size_t i, const Spec& spec) override;

  at::Device device_;
  std::optional<at::Device> orig_device_;
  bool whole_;
  // Where the environment wants its inputs, if it has no one device: by its own
  // keys.
  std::map<Key, at::Device> input_devices_;
};

// Casts from the environment's dtype `from` to `to`, and actions back. Without
// keys it takes every observation, reward and action that has that dtype.
TransformPtr DtypeCast(at::ScalarType from, at::ScalarType to,
                       const TransformKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_CASTS_H_
