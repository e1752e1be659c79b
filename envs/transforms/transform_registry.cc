#include "tandem/envs/transforms/transform_registry.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tandem/base/registry.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/history.h"
#include "tandem/envs/transforms/images.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/envs/transforms/leaves.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/running_norm.h"
#include "tandem/envs/transforms/scaling.h"
#include "tandem/envs/transforms/stepping.h"
#include "tandem/envs/transforms/structure.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

constexpr int64_t kMaxTransforms = 256;
constexpr Args::Range kFrames = {.min = 1, .max = 1024};
constexpr Args::Range kPixels = {.min = 1, .max = 16384};

// A slash nests: sensor/noise.
Key KeyOf(const Args& args, std::string_view name, const std::string& text) {
  const std::vector<std::string> names = absl::StrSplit(text, '/');
  if (std::ranges::count(names, "") > 0)
    args.Refuse(name, "has an empty name in " + internal::Quoted(text));
  return Key(names);
}

Key ReadKey(const Args& args, std::string_view name,
            std::string_view fallback) {
  return KeyOf(args, name, args.Get(name, fallback));
}

std::vector<Key> ReadKeyList(const Args& args, std::string_view name) {
  std::vector<Key> keys;
  for (const std::string& text : args.GetTexts(name))
    keys.push_back(KeyOf(args, name, text));
  return keys;
}

TransformKeys Outward(const Args& args) {
  return {.in_keys = ReadKeyList(args, "in_keys"),
          .out_keys = ReadKeyList(args, "out_keys")};
}

TransformKeys Inward(const Args& args, TransformKeys keys = {}) {
  keys.in_keys_inv = ReadKeyList(args, "in_keys_inv");
  keys.out_keys_inv = ReadKeyList(args, "out_keys_inv");
  return keys;
}

at::Tensor ReadNumbers(const Args& args, std::string_view name,
                       double fallback) {
  const std::vector<double> numbers = args.GetNumbers(name, {fallback});
  return at::tensor(numbers, at::kDouble).squeeze(0);
}

at::ScalarType ReadDtype(const Args& args, std::string_view name,
                         std::string_view fallback) {
  return internal::DtypeNamed(
      args.Choose(name,
                  {"bool", "uint8", "int8", "int16", "int32", "int64",
                   "float16", "bfloat16", "float32", "float64"},
                  fallback));
}

// Braces read the options from left to right, so that config.yaml lists them in
// one order on every compiler.
template <typename Make, typename... Options>
TransformPtr With(Make make, const std::tuple<Options...>& options) {
  return std::apply(make, options);
}

std::map<std::string, TransformFactory> BuiltIn() {
  using std::tuple;
  using A = const Args&;
  return {
      {"ActionClipping", [](A a) { return ActionClipping(Inward(a)); }},
      {"ActionMask",
       [](A a) {
         return With(ActionMask, tuple{ReadKey(a, "mask", "action_mask"),
                                       ReadKey(a, "action", "action")});
       }},
      {"ActionRescaling",
       [](A a) {
         return With(ActionRescaling,
                     tuple{a.Get("low", -1.0), a.Get("high", 1.0), Inward(a)});
       }},
      {"CatFrames",
       [](A a) {
         return With(CatFrames,
                     tuple{a.Get("frames", 4, kFrames),
                           a.Get("dim", -1, {.max = -1}), Outward(a)});
       }},
      {"CatTensors",
       [](A a) {
         return With(CatTensors, tuple{ReadKeyList(a, "in_keys"),
                                       ReadKey(a, "out_key", "observation")});
       }},
      {"DeviceCast",
       [](A a) {
         const at::Device device = internal::ReadDevice(a, "device", "cpu");
         return std::make_shared<DeviceCastTransform>(device, std::nullopt,
                                                      Inward(a, Outward(a)));
       }},
      {"DtypeCast",
       [](A a) {
         return With(DtypeCast, tuple{ReadDtype(a, "from", "float64"),
                                      ReadDtype(a, "to", "float32"),
                                      Inward(a, Outward(a))});
       }},
      {"ExcludeKeys", [](A a) { return ExcludeKeys(ReadKeyList(a, "keys")); }},
      {"FrameSkip", [](A a) { return FrameSkip(a.Get("frames", 4, kFrames)); }},
      {"GrayScale", [](A a) { return GrayScale(Outward(a)); }},
      {"InitTracker", [](A /*unused*/) { return InitTracker(); }},
      {"ObservationNorm",
       [](A a) {
         return With(ObservationNorm,
                     tuple{ReadNumbers(a, "loc", 0), ReadNumbers(a, "scale", 1),
                           Outward(a)});
       }},
      {"RenameKeys", [](A a) { return RenameKeys(Inward(a, Outward(a))); }},
      {"Resize",
       [](A a) {
         return With(Resize, tuple{a.Get("height", 84, kPixels),
                                   a.Get("width", 84, kPixels), Outward(a)});
       }},
      {"RewardClipping",
       [](A a) {
         return With(RewardClipping,
                     tuple{a.Get("low", -1.0), a.Get("high", 1.0), Outward(a)});
       }},
      {"RewardScaling",
       [](A a) {
         return With(RewardScaling,
                     tuple{a.Get("scale", 1.0), a.Get("loc", 0.0), Outward(a)});
       }},
      {"RewardSum",
       [](A a) {
         return With(RewardSum, tuple{ReadKey(a, "reward", "reward"),
                                      ReadKey(a, "sum", "episode_reward")});
       }},
      {"RunningObservationNorm",
       [](A a) {
         return With(RunningObservationNorm,
                     tuple{a.Get("clip", 10.0), Outward(a)});
       }},
      {"RunningReturnNorm",
       [](A a) {
         return With(RunningReturnNorm,
                     tuple{a.Get("gamma", 0.99), a.Get("clip", 10.0)});
       }},
      {"SelectKeys", [](A a) { return SelectKeys(ReadKeyList(a, "keys")); }},
      {"StepCounter",
       [](A a) {
         const int64_t limit = a.Get("max_steps", int64_t{0}, {.min = 0});
         return StepCounter(limit > 0 ? std::optional(limit) : std::nullopt);
       }},
      {"ToTensorImage", [](A a) { return ToTensorImage(Outward(a)); }}};
}

internal::Registry<TransformFactory>& Transforms() {
  static auto* const transforms = [] {
    auto* all = new internal::Registry<TransformFactory>("transform");
    for (const auto& [id, factory] : BuiltIn()) all->Add(id, factory);
    return all;
  }();
  return *transforms;
}

// Keeps the environment's own reward, for the records.
class RewardCopy final : public internal::KeyedTransform {
 public:
  RewardCopy()
      : KeyedTransform({.in_keys = {"reward"}, .out_keys = {"env_reward"}}) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    if (specs.provenance.IsOwn("env_reward")) {
      throw ArgError(
          "with transforms, \"env_reward\" holds the unchanged reward, so the "
          "environment's observation of that name needs another");
    }
    return KeyedTransform::TransformSpecs(std::move(specs));
  }
};

// Whatever it throws in building or in seeing the specs is the config's fault,
// and says where.
class Configured final : public Transform, public internal::TransformWrapper {
 public:
  explicit Configured(Args args)
      : args_(std::move(args)),
        id_(args_.Choose("id", Transforms().Ids())),
        inner_(Blamed([&] { return Transforms().Find(id_)(args_); })) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    std::vector<Key> own = specs.provenance.own;
    specs = Blamed([&] { return inner_->TransformSpecs(std::move(specs)); });
    std::erase_if(own,
                  [&](const Key& key) { return !specs.observation.Has(key); });
    specs.provenance.own = std::move(own);
    return specs;
  }
  TensorDict Forward(TensorDict data, const Context& context) override {
    return inner_->Forward(std::move(data), context);
  }
  TensorDict Inverse(TensorDict data, const Context& context) override {
    return inner_->Inverse(std::move(data), context);
  }
  TensorDict Step(const TensorDict& input, TensorDict next,
                  const Context& context) override {
    return inner_->Step(input, std::move(next), context);
  }
  TensorDict Reset(const at::Tensor& mask, TensorDict observation,
                   const Context& context) override {
    return inner_->Reset(mask, std::move(observation), context);
  }
  TensorDict Run(const TensorDict& input, InnerStep inner,
                 const Context& context) override {
    return inner_->Run(input, inner, context);
  }
  TensorDict Save() const override { return inner_->Save(); }
  void Load(const TensorDict& state) override { inner_->Load(state); }
  TensorDict Statistics() const override { return inner_->Statistics(); }
  void Learn(const TensorDict& rollout, SumOverLearners sum) override {
    inner_->Learn(rollout, sum);
  }
  Transform& enclosed() const override { return *inner_; }
  std::string name() const override { return id_; }

 private:
  template <typename Function>
  std::invoke_result_t<Function> Blamed(Function function) const {
    try {
      return function();
    } catch (const c10::Error& error) {
      args_.Refuse("id",
                   absl::StrCat("is ", id_,
                                ", which cannot be used here: ", error.msg()));
    }
  }

  Args args_;
  std::string id_;
  TransformPtr inner_;
};

}  // namespace

void RegisterTransform(std::string_view id, TransformFactory factory) {
  Transforms().Add(id, std::move(factory));
}

std::vector<std::string> internal::TransformIds() { return Transforms().Ids(); }

int64_t internal::CountTransforms(const Args& list) {
  int64_t count = 0;
  while (!list.Section(absl::StrCat(count)).Given().empty()) {
    if (++count > kMaxTransforms) {
      list.Refuse(
          absl::StrCat(kMaxTransforms, ".id"),
          absl::StrCat("is past the limit of ", kMaxTransforms, " transforms"));
    }
  }
  return count;
}

TransformPtr MakeTransforms(const Args& list) {
  std::vector<TransformPtr> transforms;
  const int64_t count = internal::CountTransforms(list);
  if (count > 0) {
    transforms.push_back(std::make_shared<RewardCopy>());
  }
  for (int64_t i = 0; i < count; ++i) {
    transforms.push_back(
        std::make_shared<Configured>(list.Section(absl::StrCat(i))));
  }
  list.CheckAllRead();
  return Compose(std::move(transforms));
}

at::Device internal::ReadDevice(const Args& args, std::string_view name,
                                std::string_view fallback) {
  const std::string text = args.Get(name, fallback);
  try {
    const at::Device device(text);
    at::empty({0}, device);
    return device;
  } catch (const c10::Error& /*error*/) {
    args.Refuse(name, absl::StrCat("is ", Quoted(text),
                                   ", and this program has no such device"));
  }
}

}  // namespace tandem
