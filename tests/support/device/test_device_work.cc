#include "tandem/tests/support/device/test_device_work.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "tandem/tests/support/device/pending_copies.h"
#include "tandem/tests/support/device/test_device.h"

namespace tandem::test {
namespace {

// No x86-64 or ARM address has it.
constexpr uintptr_t kHiddenBit = uintptr_t{1} << 55;

std::atomic<int64_t> launches = 0;
std::atomic<int64_t> replays = 0;
std::atomic<int64_t> copies = 0;
std::atomic<int64_t> waits = 0;
std::atomic<bool> broken = false;

thread_local bool inside_launch = false;

void CheckSound() { TORCH_CHECK(!broken, "the test device has failed"); }

void RunAsLaunch(c10::Device device, const std::function<void()>& run) {
  CheckSound();
  PendingCopies::Get().Complete(CurrentStream(device), /*host_waits=*/false);
  const at::AutoDispatchBelowADInplaceOrView no_autograd;
  inside_launch = true;
  const absl::Cleanup leave = [] { inside_launch = false; };
  run();
}

class TestGraph;
thread_local TestGraph* capturing = nullptr;

// A capture needs the shapes of results, so it does run the work, and then
// undoes it.
class TestGraph final : public internal::Graph {
 public:
  void Capture(c10::function_ref<void()> work) override {
    device_ = c10::impl::VirtualGuardImpl(kTestDeviceType).getDevice();
    TORCH_CHECK(CurrentStream(device_).id() != 0,
                "cannot capture the default stream");
    const at::Tensor generator = DeviceGenerator().get_state();
    capturing = this;
    const absl::Cleanup end = [&] {
      capturing = nullptr;
      for (const auto& [place, former] : std::views::reverse(undo_))
        AsHost(place).copy_(former);
      undo_.clear();
      at::Generator(DeviceGenerator()).set_state(generator);
    };
    work();
  }

  void Replay() override {
    ++launches;
    ++replays;
    TORCH_CHECK(std::ranges::none_of(borrowed_, &WeakStorage::expired),
                "a graph uses memory that has been freed");
    RunAsLaunch(device_, [this] {
      for (const std::function<void()>& step : steps_) step();
    });
  }

  void Own(const void* address) { own_.insert(address); }

  void Add(const Work& work) {
    for (const at::Tensor& tensor : work.written) {
      if (!own_.contains(tensor.storage().data()))
        undo_.emplace_back(tensor, AsHost(tensor).clone());
    }
    work.run();
    steps_.push_back(work.record(std::bind_front(&TestGraph::Keep, this)));
  }

 private:
  using WeakStorage = c10::weak_intrusive_ptr<c10::StorageImpl>;

  // As a CUDA graph, it owns only what was allocated during its capture.
  at::Tensor Keep(const at::Tensor& tensor) {
    if (!tensor.defined()) return tensor;
    if (tensor.is_cpu() && !tensor.is_pinned()) {
      at::Tensor frozen = tensor.clone();
      if (tensor.unsafeGetTensorImpl()->is_wrapped_number())
        frozen.unsafeGetTensorImpl()->set_wrapped_number(true);
      return frozen;
    }
    c10::Storage storage = tensor.storage();
    if (storage.nbytes() > 0 && !own_.contains(storage.data())) {
      borrowed_.push_back(storage.getWeakStorageImpl());
      storage = c10::Storage({}, storage.nbytes(),
                             {storage.mutable_data(), tensor.device()});
    }
    at::Tensor kept = at::detail::make_tensor<c10::TensorImpl>(
        std::move(storage), tensor.key_set(), tensor.dtype());
    kept.unsafeGetTensorImpl()->set_sizes_and_strides(
        tensor.sizes(), tensor.strides(), tensor.storage_offset());
    return kept;
  }

  c10::Device device_ = TestDevice(0);
  std::set<const void*> own_;
  std::vector<WeakStorage> borrowed_;
  std::vector<std::pair<at::Tensor, at::Tensor>> undo_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace

c10::Stream CurrentStream(c10::Device device) {
  return c10::impl::VirtualGuardImpl(kTestDeviceType).getStream(device);
}

void* Hidden(void* address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) ^
                                 kHiddenBit);
}

at::Tensor AsHost(const at::Tensor& tensor) {
  if (tensor.is_cpu()) return tensor;
  return at::from_blob(Hidden(tensor.data_ptr()), tensor.sizes(),
                       tensor.strides(), tensor.scalar_type());
}

void NoteWait(std::string_view cause) {
  CheckSound();
  TORCH_CHECK(capturing == nullptr, "it waits for the device, in ", cause);
  ++waits;
}

void NoteCopy() {
  CheckSound();
  ++copies;
}

void NoteAllocation(const void* address) {
  if (capturing != nullptr) capturing->Own(address);
}

bool IsInsideLaunch() { return inside_launch; }

void Launch(const Work& work) {
  if (inside_launch) {
    work.run();
  } else if (capturing != nullptr) {
    RunAsLaunch(work.device, [&] { capturing->Add(work); });
  } else {
    ++launches;
    RunAsLaunch(work.device, work.run);
  }
}

bool IsCapturing() { return capturing != nullptr; }

std::unique_ptr<internal::Graph> NewTestGraph() {
  return std::make_unique<TestGraph>();
}

const at::Generator& DeviceGenerator() {
  static const auto* const generator =
      new at::Generator(at::detail::createCPUGenerator());
  return *generator;
}

void WithDeviceGenerator(const std::function<void()>& work) {
  const auto exchange = [] {
    at::Generator host = at::detail::getDefaultCPUGenerator();
    const at::Tensor state = host.get_state();
    host.set_state(DeviceGenerator().get_state());
    at::Generator(DeviceGenerator()).set_state(state);
  };
  exchange();
  const absl::Cleanup back = exchange;
  work();
}

DeviceCounts Counts() { return {launches, replays, copies, waits}; }

void BreakTestDevices() { broken = true; }

}  // namespace tandem::test
