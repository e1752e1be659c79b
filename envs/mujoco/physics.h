#ifndef TANDEM_ENVS_MUJOCO_PHYSICS_H_
#define TANDEM_ENVS_MUJOCO_PHYSICS_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "tandem/base/args.h"

// NOLINTBEGIN(readability-identifier-naming): MuJoCo's own names.
struct mjModel_;
struct mjData_;
// NOLINTEND(readability-identifier-naming)

namespace tandem::internal {

// Where Gymnasium's model files are: in a package, beside its libmujoco, and
// otherwise where the build installed them.
std::filesystem::path ModelFolder();

// A MuJoCo model, and room to compute in. It keeps nothing from one call to the
// next but through the state that its caller holds, so one serves a whole
// batch. Not thread-safe.
class Physics {
 public:
  // Throws std::runtime_error with MuJoCo's message.
  explicit Physics(const std::filesystem::path& xml_file);

  int64_t state_size() const;
  int64_t bodies() const;

  // Each actuator's least and greatest control, in turn.
  std::span<const double> control_ranges() const;
  double seconds_per_frame() const;

  // The model's initial state. Change positions and velocities, and then call
  // Settle.
  void Restart();
  void Settle();

  // All that the next frame depends on.
  void Load(std::span<const double> state);
  void Save(std::span<double> state) const;

  // Throws std::runtime_error if MuJoCo cannot go on.
  void Advance(std::span<const float> controls, int frames);

  std::span<double> positions() const;
  std::span<double> velocities() const;

  // After Settle or Advance. It is that from before the last frame.
  double BodyX(int body) const;
  void FindContactForces();
  // Six numbers for each body, the world first, as they were last found.
  std::span<const double> ContactForces() const;

 private:
  std::unique_ptr<mjModel_, void (*)(mjModel_*)> model_;
  std::unique_ptr<mjData_, void (*)(mjData_*)> data_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_MUJOCO_PHYSICS_H_
