// EnvSpecs: an environment's observation, action, reward and done specs.

#ifndef TANDEM_SPECS_ENV_SPECS_H_
#define TANDEM_SPECS_ENV_SPECS_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tandem/specs/composite.h"
#include "tandem/specs/spec.h"

namespace tandem {
namespace internal {

// NOLINTBEGIN(*-avoid-c-arrays): these are template arguments.
inline constexpr char kObservation[] = "observation";
inline constexpr char kAction[] = "action";
inline constexpr char kReward[] = "reward";
// NOLINTEND(*-avoid-c-arrays)

// A composite that can also be given as one leaf, which then goes under the key
// `kName`.
template <const char* kName>
class LeafOrComposite : public Composite {
 public:
  LeafOrComposite() = default;
  // NOLINTBEGIN(*-explicit-constructor)
  LeafOrComposite(const Spec& leaf) : Composite({{kName, leaf}}) {}
  LeafOrComposite(Composite composite) : Composite(std::move(composite)) {}
  // NOLINTEND(*-explicit-constructor)
};

// done, terminated and truncated, each a bool of shape [1].
Composite FlagSpecs();

struct Provenance {
  // The observations that come from the environment itself, and not from a
  // transform. If that is not known, there are none.
  std::vector<Key> own;
  // Actions that take any value because a transform clips them, each with the
  // spec that it is clipped to.
  std::vector<std::pair<Key, Spec>> clipped;

  // Observations that a model gives only to its critic, unless told otherwise.
  std::vector<Key> central;

  bool IsOwn(const Key& key) const { return std::ranges::count(own, key) > 0; }

  friend bool operator==(const Provenance&, const Provenance&) = default;
};

}  // namespace internal

// The observation, action, reward and done specs are composites. A leaf spec
// given in place of one goes under the field's name:
//
//   EnvSpecs{.observation = Bounded(0, 1, {3}), .action = Categorical(2)}
struct EnvSpecs {
  // Everything that one step passes to the next, recurrent state included.
  internal::LeafOrComposite<internal::kObservation> observation;
  internal::LeafOrComposite<internal::kAction> action;
  internal::LeafOrComposite<internal::kReward> reward = Unbounded({1});
  // Nested levels, such as an agent's, may have done flags too. The top-level
  // flags decide which rows reset.
  Composite done = internal::FlagSpecs();
  // Pairs of an action and the observation that masks it; see ActionMask.
  std::vector<std::pair<Key, Key>> action_masks;
  // Internal.
  internal::Provenance provenance;

  friend bool operator==(const EnvSpecs&, const EnvSpecs&) = default;
};

// The specs of `batch` such environments together, on `device`.
EnvSpecs Batched(const EnvSpecs& single, int64_t batch,
                 at::Device device = at::kCPU);

namespace internal {

// Where a rollout with padding has a bool that is false for it.
inline Key PaddingMask() { return {"collector", "mask"}; }

bool IsMask(const Key& key, const EnvSpecs& specs);

// Whether a transform has added the observation for its own use: under "raw",
// and with IsBookkeeping also for the records.
bool IsRaw(const Key& key, const EnvSpecs& specs);
bool IsBookkeeping(const Key& key, const EnvSpecs& specs);

}  // namespace internal

}  // namespace tandem

#endif  // TANDEM_SPECS_ENV_SPECS_H_
