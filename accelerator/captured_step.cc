#include "tandem/accelerator/captured_step.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <c10/core/AutogradState.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "tandem/accelerator/accelerator.h"
#include "tandem/accelerator/generators.h"
#include "tandem/accelerator/host_values.h"
#include "tandem/accelerator/staging.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr int kVerifiedReplays = 2;
// Each has memory of its own. Uneven minibatches need two.
constexpr size_t kMaxVariants = 4;

std::atomic<bool> capture_enabled = true;

struct CaptureFailures {
  static CaptureFailures& Get() {
    static auto* const failures = new CaptureFailures;
    return *failures;
  }

  std::mutex mutex;
  std::vector<std::string> reasons;  // Guarded by mutex.
};

// Runs `work` on a stream that can be captured, between the current stream's
// earlier and later work. Uploads and NCCL take theirs from the other pool.
void OnSideStream(at::Device device, c10::function_ref<void()> work) {
  thread_local std::unordered_map<at::Device, c10::Stream> streams;
  const c10::impl::VirtualGuardImpl devices(device.type());
  if (!streams.contains(device)) {
    streams.emplace(device, devices.getStreamFromGlobalPool(
                                device, /*isHighPriority=*/true));
  }
  const auto follow = [&](const c10::Stream& first, const c10::Stream& then) {
    c10::Event reached(device.type());
    reached.record(first);
    reached.block(then);
  };
  const c10::Stream main = devices.getStream(device);
  const c10::Stream side = streams.at(device);
  follow(main, side);
  std::exception_ptr failure;
  try {
    const c10::StreamGuard aside(side);
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  follow(side, main);
  if (failure) std::rethrow_exception(failure);
}

at::Tensor HostGeneratorState() {
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  const std::scoped_lock lock(generator.mutex());
  return generator.get_state();
}

// Copies, and last the generator's state.
std::vector<at::Tensor> SnapshotOf(const std::vector<at::Tensor>& tensors,
                                   at::Device device) {
  std::vector<at::Tensor> copies;
  copies.reserve(tensors.size() + 1);
  for (const at::Tensor& tensor : tensors)
    copies.push_back(tensor.detach().clone(at::MemoryFormat::Contiguous));
  copies.push_back(GeneratorState(device));
  return copies;
}

bool HaveSameBits(const at::Tensor& a, const at::Tensor& b) {
  return a.sizes() == b.sizes() && a.dtype() == b.dtype() &&
         (a.numel() == 0 ||
          a.flatten().view(at::kByte).equal(b.flatten().view(at::kByte)));
}

}  // namespace

void SetCaptureEnabled(bool enabled) { capture_enabled = enabled; }
bool CaptureEnabled() { return capture_enabled; }

std::string WhyNotCaptured(at::Device device) {
  if (AcceleratorOf(device) == nullptr)
    return absl::StrCat("nothing can be captured on ", device.str());
  return CaptureEnabled() ? "" : "capture is switched off";
}

std::vector<std::string> TakeCaptureFailures() {
  CaptureFailures& failures = CaptureFailures::Get();
  const std::scoped_lock lock(failures.mutex);
  return std::exchange(failures.reasons, {});
}

std::vector<at::Tensor> TensorsIn(const TensorDict& data) {
  std::vector<at::Tensor> tensors;
  for (const auto& [key, leaf] : data.Leaves()) tensors.push_back(leaf);
  return tensors;
}

// The buffers that a graph reads inputs of one layout from.
// NOLINTNEXTLINE(misc-use-internal-linkage): Variant derives from it.
class StaticInputs {
 public:
  StaticInputs(const TensorDict& example, at::Device device)
      : device_(device), inputs_(example.batch_size()), staging_({}, device) {
    for (const auto& [key, leaf] : example.Leaves()) {
      slots_.push_back({key,
                        at::empty(leaf.sizes(), leaf.options().device(device)),
                        leaf.is_cpu()});
    }
    Stage({});
  }

  const TensorDict& inputs() const { return inputs_; }
  std::span<const at::Tensor> host_values() const {
    return std::span(staging_.tensors()).subspan(uploaded_inputs_);
  }

  bool Takes(const TensorDict& given) const {
    return given.batch_size() == inputs_.batch_size() &&
           std::ranges::equal(
               given.Leaves(), slots_,
               [](const TensorDict::Leaf& leaf, const InputSlot& slot) {
                 return leaf.first == slot.key &&
                        leaf.second.is_cpu() == slot.uploaded &&
                        leaf.second.sizes() == slot.tensor.sizes() &&
                        leaf.second.dtype() == slot.tensor.dtype();
               });
  }

  // Puts the inputs that come from the host in one buffer with such values.
  void Stage(const std::vector<at::Tensor>& values) {
    std::vector<at::Tensor> all;
    for (const InputSlot& slot : slots_) {
      if (slot.uploaded) all.push_back(slot.tensor);
    }
    uploaded_inputs_ = all.size();
    all.insert(all.end(), values.begin(), values.end());
    staging_ = Staging(all, device_);
    for (size_t i = 0; InputSlot& slot : slots_) {
      if (slot.uploaded) slot.tensor = staging_.tensors()[i++];
      inputs_.Set(slot.key, slot.tensor);
    }
  }

  void Fill(const TensorDict& given, const std::vector<at::Tensor>& values) {
    const at::NoGradGuard no_grad;
    std::vector<at::Tensor> uploaded;
    for (size_t i = 0; const auto& [key, leaf] : given.Leaves()) {
      const InputSlot& slot = slots_[i++];
      if (slot.uploaded) {
        uploaded.push_back(leaf);
      } else {
        slot.tensor.copy_(leaf);
      }
    }
    uploaded.insert(uploaded.end(), values.begin(), values.end());
    staging_.Upload(uploaded);
  }

 private:
  struct InputSlot {
    Key key;
    at::Tensor tensor;
    bool uploaded;
  };

  at::Device device_;
  std::vector<InputSlot> slots_;
  TensorDict inputs_;
  Staging staging_;
  size_t uploaded_inputs_ = 0;
};

// All that belongs to inputs of one layout.
struct CapturedStep::Variant : StaticInputs {
  using StaticInputs::StaticInputs;

  std::optional<HostRecipe> recipe;
  std::unique_ptr<Graph> graph;
  TensorDict outputs;  // The graph's.
  int verified = 0;
};

CapturedStep::CapturedStep(std::string name, at::Device device, Work work,
                           State state)
    : name_(std::move(name)),
      device_(device),
      work_(std::move(work)),
      state_(std::move(state)),
      eager_(!WhyNotCaptured(device).empty()) {}

CapturedStep::~CapturedStep() = default;

void CapturedStep::Forget() { variants_.clear(); }

TensorDict CapturedStep::Run(const TensorDict& inputs, std::span<Rng> rngs) {
  if (device_.is_cpu()) return work_(inputs, rngs);
  const c10::DeviceGuard on_device(device_);
  // A backward pass stays on this thread, whose capture it belongs to.
  c10::AutogradState& autograd = c10::AutogradState::get_tls_state();
  const absl::Cleanup restore = [&, former =
                                        autograd.get_multithreading_enabled()] {
    autograd.set_multithreading_enabled(former);
  };
  autograd.set_multithreading_enabled(false);
  Variant& variant = VariantFor(inputs);
  if (eager_ || !variant.recipe) {
    variant.Fill(inputs, {});
    return eager_ ? RunEagerly(variant, rngs) : WarmUp(variant, rngs);
  }
  if (variant.verified < kVerifiedReplays) {
    std::vector<Rng> copies(rngs.begin(), rngs.end());
    variant.Fill(inputs, variant.recipe->Make(copies));
    return Verify(variant, rngs);
  }
  variant.Fill(inputs, variant.recipe->Make(rngs));
  variant.graph->Replay();
  return variant.outputs;
}

CapturedStep::Variant& CapturedStep::VariantFor(const TensorDict& inputs) {
  for (const std::unique_ptr<Variant>& variant : variants_) {
    if (variant->Takes(inputs)) return *variant;
  }
  if (variants_.size() == kMaxVariants) {
    GiveUp("its inputs keep changing their shapes");
    Forget();
  }
  return *variants_.emplace_back(std::make_unique<Variant>(inputs, device_));
}

TensorDict CapturedStep::RunEagerly(const Variant& variant,
                                    std::span<Rng> rngs) const {
  return work_(variant.inputs().ShallowCopy(), rngs)
      .Apply([](const at::Tensor& leaf) { return leaf.detach(); });
}

// Libraries make their handles and workspaces now, which a capture forbids.
TensorDict CapturedStep::WarmUp(Variant& variant, std::span<Rng> rngs) {
  const at::Tensor host_generator = HostGeneratorState();
  HostValueLog log(rngs);
  TensorDict outputs;
  OnSideStream(device_, [&] { outputs = RunEagerly(variant, rngs); });
  variant.recipe = log.TakeRecipe();
  if (!variant.recipe || !host_generator.equal(HostGeneratorState())) {
    GiveUp(
        "it draws random numbers on the host; draw them from a distribution "
        "or a spec, or with libtorch on the device");
  } else {
    variant.Stage(log.values());
  }
  return outputs;
}

TensorDict CapturedStep::Verify(Variant& variant, std::span<Rng> rngs) {
  const std::vector<at::Tensor> state = state_();
  const auto results = [&](const TensorDict& outputs) {
    std::vector<at::Tensor> all = TensorsIn(outputs);
    all.insert(all.end(), state.begin(), state.end());
    return SnapshotOf(all, device_);
  };
  const std::vector<at::Tensor> before = SnapshotOf(state, device_);
  std::vector<at::Tensor> replayed;
  try {
    if (variant.graph == nullptr) Capture(variant, rngs);
    variant.graph->Replay();
    replayed = results(variant.outputs);
  } catch (const std::exception&) {
    GiveUp(StatusOfCurrentException().message());
  }
  for (size_t i = 0; i < state.size(); ++i) state[i].detach().copy_(before[i]);
  SetGeneratorState(device_, before.back());

  TensorDict outputs = RunEagerly(variant, rngs);
  if (!eager_ &&
      !std::ranges::equal(replayed, results(outputs), HaveSameBits)) {
    GiveUp(absl::StrCat(
        "a replay gave other results, as when it reads a number that changes "
        "on the host",
        at::globalContext().deterministicAlgorithms()
            ? ""
            : ", or needs deterministic=true"));
  }
  ++variant.verified;
  return outputs;
}

void CapturedStep::Capture(Variant& variant, std::span<const Rng> rngs) const {
  std::vector<Rng> copies(rngs.begin(), rngs.end());
  // NOLINTNEXTLINE(misc-const-correctness): the work adds to it.
  HostValueLog log(copies, variant.host_values());
  std::unique_ptr<Graph> graph = AcceleratorOf(device_)->NewGraph();
  OnSideStream(device_, [&] {
    graph->Capture([&] { variant.outputs = RunEagerly(variant, copies); });
  });
  variant.graph = std::move(graph);
}

void CapturedStep::GiveUp(std::string_view reason) {
  if (std::exchange(eager_, true)) return;
  for (const std::unique_ptr<Variant>& variant : variants_) {
    variant->outputs = {};
    variant->graph.reset();
  }
  const std::string text = absl::StrCat(name_, ": ", reason);
  CaptureFailures& failures = CaptureFailures::Get();
  const std::scoped_lock lock(failures.mutex);
  if (std::ranges::count(failures.reasons, text) == 0)
    failures.reasons.push_back(text);
}

}  // namespace tandem::internal
