#include "tandem/envs/mujoco/physics.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>

#include "mujoco/mujoco.h"
#include "tandem_mujoco_models.h"

namespace tandem::internal {
namespace {

// By default MuJoCo ends the process on an error, and writes a log into the
// working folder.
void InstallHandlers() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (mju_user_error == nullptr) {
      mju_user_error = [](const char* message) {
        throw std::runtime_error(std::string("MuJoCo: ") + message);
      };
    }
    if (mju_user_warning == nullptr) {
      mju_user_warning = [](const char* message) {
        std::fprintf(stderr, "tandem: MuJoCo: %s\n", message);
      };
    }
  });
}

mjModel* LoadModel(const std::filesystem::path& xml_file) {
  InstallHandlers();
  std::array<char, 1024> error{};
  mjModel* model = mj_loadXML(xml_file.c_str(), nullptr, error.data(),
                              static_cast<int>(error.size()));
  if (model == nullptr) throw std::runtime_error(error.data());
  return model;
}

}  // namespace

std::filesystem::path ModelFolder() {
  Dl_info library{};
  // The text lies in the library, whereas a function's address may be the
  // program's stub.
  if (dladdr(mj_versionString(), &library) != 0) {
    std::filesystem::path packaged =
        std::filesystem::path(library.dli_fname).parent_path() /
        "../share/tandem/mujoco";
    std::error_code error;
    if (std::filesystem::is_directory(packaged, error)) return packaged;
  }
  return TANDEM_MUJOCO_MODELS;
}

Physics::Physics(const std::filesystem::path& xml_file)
    : model_(LoadModel(xml_file), mj_deleteModel),
      data_(mj_makeData(model_.get()), mj_deleteData) {}

int64_t Physics::state_size() const {
  return mj_stateSize(model_.get(), mjSTATE_INTEGRATION);
}

int64_t Physics::bodies() const { return model_->nbody; }

std::span<const double> Physics::control_ranges() const {
  return {model_->actuator_ctrlrange, static_cast<size_t>(2 * model_->nu)};
}

double Physics::seconds_per_frame() const { return model_->opt.timestep; }

void Physics::Restart() { mj_resetData(model_.get(), data_.get()); }

void Physics::Settle() { mj_forward(model_.get(), data_.get()); }

void Physics::Load(std::span<const double> state) {
  mj_setState(model_.get(), data_.get(), state.data(), mjSTATE_INTEGRATION);
}

void Physics::Save(std::span<double> state) const {
  mj_getState(model_.get(), data_.get(), state.data(), mjSTATE_INTEGRATION);
}

void Physics::Advance(std::span<const float> controls, int frames) {
  std::ranges::copy(controls, data_->ctrl);
  for (int frame = 0; frame < frames; ++frame)
    mj_step(model_.get(), data_.get());
}

void Physics::FindContactForces() {
  mj_rnePostConstraint(model_.get(), data_.get());
}

std::span<double> Physics::positions() const {
  return {data_->qpos, static_cast<size_t>(model_->nq)};
}

std::span<double> Physics::velocities() const {
  return {data_->qvel, static_cast<size_t>(model_->nv)};
}

double Physics::BodyX(int body) const { return data_->xpos[int64_t{3} * body]; }

std::span<const double> Physics::ContactForces() const {
  return {data_->cfrc_ext, static_cast<size_t>(6 * model_->nbody)};
}

}  // namespace tandem::internal
