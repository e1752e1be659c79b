// What the transforms that work entry by entry share.

#ifndef TANDEM_ENVS_TRANSFORMS_KEYED_H_
#define TANDEM_ENVS_TRANSFORMS_KEYED_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/transforms/stage.h"
#include "tandem/envs/transforms/transform_keys.h"
#include "tandem/modules/transform.h"
#include "tandem/specs/env_specs.h"

namespace tandem::internal {

// The part among observation, reward and flags that has this key. Throws if
// none has.
Composite& PartWith(EnvSpecs& specs, const Key& key);

// For a transform that adds `key`, if the environment has that itself.
void WarnIfReplaces(const EnvSpecs& specs, const Key& key);

// With the out-keys filled in, and `fallback` as the in-keys if there are none
// at all.
TransformKeys Completed(TransformKeys keys,
                        const std::vector<Key>& fallback = {});

// As Completed, for a transform that acts in one direction only.
TransformKeys OutwardKeys(const TransformKeys& keys, const Key& fallback);
TransformKeys InwardKeys(const TransformKeys& keys);

// What is made from an observation for a centralised critic is for that too.
void PassOnCentral(EnvSpecs& specs, const Key& from, const Key& to);

// Bounded, unless no bound is finite.
Spec Between(const at::Tensor& low, const at::Tensor& high);

// The spec of what an elementwise function, rising or falling, makes of
// members.
Spec Mapped(const Spec& spec, TensorDict::LeafFunction function);

// By default it copies each entry as it is.
class KeyedTransform : public Transform, public Staged {
 public:
  // With `moves`, an entry that gets another key loses its old one.
  explicit KeyedTransform(TransformKeys keys, bool moves = false)
      : keys_(std::move(keys)), moves_(moves) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override;
  TensorDict Forward(TensorDict data, const Context& context) override;
  TensorDict Inverse(TensorDict data, const Context& context) override;
  bool Extend(Stage& stage) override;
  bool Uses(const Key& key) const final;

 protected:
  const TransformKeys& keys() const { return keys_; }
  void set_keys(TransformKeys keys) { keys_ = std::move(keys); }

 private:
  // `i` is the position of the key.
  virtual at::Tensor Outward(size_t /*i*/, const at::Tensor& value) const {
    return value;
  }
  virtual at::Tensor Inward(size_t /*i*/, const at::Tensor& value) const {
    return value;
  }

  // The same between a stage's tensors, without libtorch. Null if they cannot.
  virtual Stage::Task RawOutward(const at::Tensor& /*from*/,
                                 const at::Tensor& /*to*/) const {
    return nullptr;
  }
  virtual Stage::Task RawInward(size_t /*i*/, const at::Tensor& /*from*/,
                                const at::Tensor& /*to*/) const {
    return nullptr;
  }
  // The caller's dtype for the environment's.
  virtual at::ScalarType InwardDtype(at::ScalarType dtype) const {
    return dtype;
  }
  // Both return the tasks.
  std::vector<Stage::Task> ExtendOutward(TensorDict& data) const;
  std::optional<std::vector<Stage::Task>> ExtendInward(
      TensorDict& inputs) const;

  // Both give the caller's spec for the environment's.
  virtual Spec OutwardSpec(size_t /*i*/, const Spec& spec) { return spec; }
  virtual Spec InwardSpec(size_t /*i*/, const Spec& spec) { return spec; }

  TransformKeys keys_;
  bool moves_;
};

// Gives a task as RawOutward does.
using RawMap =
    std::function<Stage::Task(const at::Tensor& from, const at::Tensor& to)>;

// One function on the way out, for each key.
TransformPtr MapOutward(const TransformKeys& keys,
                        std::function<at::Tensor(const at::Tensor&)> value,
                        std::function<Spec(const Spec&)> spec,
                        RawMap raw = nullptr);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_TRANSFORMS_KEYED_H_
