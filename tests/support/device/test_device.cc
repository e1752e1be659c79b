#include "tandem/tests/support/device/test_device.h"

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/library.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "tandem/tests/support/device/pending_copies.h"
#include "tandem/tests/support/device/test_device_work.h"

namespace tandem::test {
namespace {

constexpr c10::DeviceType kType = kTestDeviceType;
constexpr c10::DeviceIndex kDevices = 2;

thread_local c10::DeviceIndex current_index = 0;

thread_local std::array<c10::StreamId, kDevices> current_stream = {};

const PendingCopies::Mark& MarkOf(void* event) {
  return *static_cast<PendingCopies::Mark*>(event);
}

// Only copies that do not block are ever late.
class Guard final : public c10::impl::NoOpDeviceGuardImpl<kType> {
 public:
  c10::Device getDevice() const override { return {kType, current_index}; }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.has_index()) current_index = device.index();
  }
  void setDevice(c10::Device device) const override {
    TORCH_CHECK(device.index() < kDevices, "there is no device ", device);
    uncheckedSetDevice(device);
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device former = getDevice();
    setDevice(device);
    return former;
  }
  c10::DeviceIndex deviceCount() const noexcept override { return kDevices; }
  c10::Stream getStream(c10::Device device) const noexcept override {
    if (!device.has_index()) device.set_index(current_index);
    return c10::Stream(c10::Stream::UNSAFE, device,
                       current_stream[device.index()]);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device,
                                      bool high_priority) const override {
    return c10::Stream(c10::Stream::UNSAFE, getStream(device).device(),
                       high_priority ? 2 : 1);
  }
  c10::Stream exchangeStream(c10::Stream stream) const noexcept override {
    const c10::Stream former = getStream(stream.device());
    current_stream[former.device_index()] = stream.id();
    return former;
  }
  void synchronizeStream(const c10::Stream& stream) const override {
    NoteWait("a synchronisation");
    PendingCopies::Get().Complete(stream, /*host_waits=*/true);
  }
  void record(void** event, const c10::Stream& stream,
              c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    destroyEvent(*event, 0);
    *event = new PendingCopies::Mark(PendingCopies::Get().Now(stream));
  }
  void block(void* event, const c10::Stream& /*stream*/) const override {
    if (event != nullptr)
      PendingCopies::Get().Complete(MarkOf(event), /*host_waits=*/false);
  }
  void synchronizeEvent(void* event) const override {
    NoteWait("a synchronisation");
    if (event != nullptr)
      PendingCopies::Get().Complete(MarkOf(event), /*host_waits=*/true);
  }
  bool queryEvent(void* event) const override {
    return event == nullptr || PendingCopies::Get().Reached(MarkOf(event));
  }
  void destroyEvent(void* event,
                    c10::DeviceIndex /*index*/) const noexcept override {
    delete static_cast<PendingCopies::Mark*>(event);
  }
};

class Memory final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t size) override {
    void* bytes = c10::alloc_cpu(size);
    NoteAllocation(Hidden(bytes));
    return {Hidden(bytes), bytes, c10::free_cpu, {kType, current_index}};
  }
  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(Hidden(to), Hidden(const_cast<void*>(from)), size);
  }
};

// Ordinary memory that remembers having been asked for as pinned.
class PinnedMemory final : public c10::Allocator {
 public:
  static PinnedMemory& Get() {
    static auto* const memory = new PinnedMemory;
    return *memory;
  }

  c10::DataPtr allocate(size_t size) override {
    void* bytes = c10::alloc_cpu(size);
    const std::scoped_lock lock(mutex_);
    blocks_.insert(bytes);
    return {bytes, bytes, Free, at::kCPU};
  }
  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }

  bool Has(const void* bytes) {
    const std::scoped_lock lock(mutex_);
    return blocks_.contains(bytes);
  }

 private:
  static void Free(void* bytes) {
    const std::scoped_lock lock(Get().mutex_);
    Get().blocks_.erase(bytes);
    c10::free_cpu(bytes);
  }

  std::mutex mutex_;
  std::set<const void*> blocks_;  // Guarded by mutex_.
};

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  c10::Allocator* getPinnedMemoryAllocator() const override {
    return &PinnedMemory::Get();
  }
  bool isPinnedPtr(const void* bytes) const override {
    return PinnedMemory::Get().Has(bytes);
  }
  const at::Generator& getDefaultGenerator(
      c10::DeviceIndex /*index*/) const override {
    return DeviceGenerator();
  }
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override {
    return true;
  }
};

at::Tensor EmptyStrided(at::IntArrayRef shape, at::IntArrayRef strides,
                        std::optional<at::ScalarType> dtype,
                        std::optional<at::Layout> /*layout*/,
                        std::optional<at::Device> device,
                        std::optional<bool> /*pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(
      shape, strides, c10::GetAllocator(kType),
      c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
      c10::dtype_or_default(dtype));
}

at::Tensor Empty(at::IntArrayRef shape, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout> layout,
                 std::optional<at::Device> device, std::optional<bool> pinned,
                 std::optional<at::MemoryFormat> format) {
  const at::Tensor model =
      at::detail::empty_meta(shape, c10::dtype_or_default(dtype), format);
  return EmptyStrided(shape, model.strides(), dtype, layout, device, pinned);
}

class TestAccelerator final : public internal::Accelerator {
 public:
  std::unique_ptr<internal::Graph> NewGraph() const override {
    return NewTestGraph();
  }
  std::string Model(c10::DeviceIndex /*index*/) const override {
    const char* model = std::getenv("TEST_DEVICE_MODEL");
    return model == nullptr ? "stand-in" : model;
  }
  std::string Uuid(c10::DeviceIndex index) const override {
    return std::to_string(index);
  }
};

// Before `main`: autograd counts the devices once, at the first backward pass.
[[maybe_unused]] const bool kRegistered = [] {
  c10::register_privateuse1_backend("test");
  c10::SetAllocator(kType, new Memory);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  internal::RegisterAccelerator(kType, new TestAccelerator);
  return true;
}();

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", Empty);
  library.impl("empty_strided", EmptyStrided);
  library.impl("_has_compatible_shallow_copy_type",
               [](const at::Tensor&, const at::Tensor&) { return true; });
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
}

}  // namespace

int64_t PendingTransfers() { return PendingCopies::Get().Count(); }

c10::Device TestDevice(int index) {
  return {kType, static_cast<c10::DeviceIndex>(index)};
}

}  // namespace tandem::test
