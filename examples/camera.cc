// The heavy kind of environment: one object for a whole batch, on any device,
// with options and an observation of several entries. camera_env is the
// `tandem` program with it linked in:
//
//   ./bazelw run //examples:camera_env -- train examples/camera_env.yaml

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <optional>
#include <vector>

#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace {

// A spot of light lies somewhere along a wall. Turn the camera left (0), not at
// all (1) or right (2) until the spot is in the middle of the picture.
class Camera final : public tandem::Env {
 public:
  Camera(const tandem::Args& args, int64_t batch, at::Device device)
      : Camera(args.Get("size", 16, {.min = 4, .max = 1024}),
               args.Get("battery", 20, {.min = 1}), batch, device) {}

  std::optional<tandem::EnvSnapshot> Save() const override {
    return tandem::EnvSnapshot{
        .state = {{{"spot", spot_.clone()}, {"steps", steps_.clone()}}, {}}};
  }

  void Load(const tandem::EnvSnapshot& snapshot) override {
    spot_.copy_(snapshot.state["spot"]);
    steps_.copy_(snapshot.state["steps"]);
  }

 private:
  Camera(int64_t size, int64_t battery, int64_t batch, at::Device device)
      : Env(Batched(SpecsOfOne(size), batch, device)),
        size_(size),
        battery_(battery),
        spot_(at::zeros({batch}, at::device(device).dtype(at::kLong))),
        steps_(at::zeros_like(spot_)) {}

  static tandem::EnvSpecs SpecsOfOne(int64_t size) {
    return {
        .observation =
            tandem::Composite{
                {"pixels", tandem::Bounded(0, 255, {size, size, 3}, at::kByte)},
                {{"status", "charge"}, tandem::Bounded(0, 1, {1})}},
        .action = tandem::Categorical(3)};
  }

  void DoReset(const at::Tensor& mask, tandem::TensorDict& observation,
               const tandem::Context& context) override {
    const tandem::RowStreams streams = context.NewRowStreams();
    std::vector<int64_t> columns(batch());
    for (int64_t row = 0; row < batch(); ++row)
      columns[row] = streams[row].Integer(0, size_ - 1);
    spot_ = at::where(mask, at::tensor(columns).to(spot_.device()), spot_);
    steps_.masked_fill_(mask, 0);
    Observe(observation);
  }

  void DoStep(const tandem::TensorDict& input, tandem::TensorDict& next,
              const tandem::Context& /*context*/) override {
    spot_ = spot_.sub(input["action"].sub(1)).clamp(0, size_ - 1);
    steps_.add_(1);
    Observe(next);
    const at::Tensor found = spot_.eq(size_ / 2).unsqueeze(1);
    next.Set("reward", found.to(at::kFloat).sub(0.02));
    next.Set("terminated", found);
    next.Set("truncated", steps_.ge(battery_).unsqueeze(1));
  }

  void Observe(tandem::TensorDict& out) const {
    const at::Tensor lit =
        at::arange(size_, at::kLong).to(spot_.device()).eq(spot_.unsqueeze(1));
    out["pixels"].copy_(lit.view({-1, 1, size_, 1}).mul(255));
    out.Set({"status", "charge"},
            steps_.div(-battery_).add(1).clamp_min(0).unsqueeze(1));
  }

  int64_t size_;
  int64_t battery_;
  // Both are int64 [batch], on the environment's device. The first is the
  // spot's column.
  at::Tensor spot_;
  at::Tensor steps_;
};

TANDEM_REGISTER_ENV("Camera-v0", Camera);

}  // namespace
