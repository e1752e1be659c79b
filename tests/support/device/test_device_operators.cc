// The operators of test_device.h: copies, and the CPU's for all else.

#include <ATen/autocast_mode.h>
#include <ATen/native/CPUFallback.h>
#include <torch/library.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tandem/modules/func/cells.h"
#include "tandem/tests/support/device/pending_copies.h"
#include "tandem/tests/support/device/test_device_work.h"

namespace tandem::test {
namespace {

using at::Tensor;
using Bias = std::optional<Tensor>;

void CopyNow(const Tensor& from, const Tensor& to) {
  AsHost(to).copy_(AsHost(from));
}

void LaunchCopy(const Tensor& from, const Tensor& to) {
  Launch({.device = (to.is_cpu() ? from : to).device(),
          .written = {to},
          .run = [&] { CopyNow(from, to); },
          .record =
              [&](const Keeper& keep) {
                return std::bind_front(CopyNow, keep(from), keep(to));
              }});
}

Tensor Copy(const Tensor& from, const Tensor& to, bool non_blocking) {
  if (IsInsideLaunch() || from.device() == to.device()) {
    LaunchCopy(from, to);
    return to;
  }
  NoteCopy();
  PendingCopies& pending = PendingCopies::Get();
  const c10::Stream stream = CurrentStream((to.is_cpu() ? from : to).device());
  const bool with_host = from.is_cpu() || to.is_cpu();
  // As on CUDA, only pinned memory can be copied in the background.
  if (with_host && !(non_blocking && (from.is_pinned() || to.is_pinned()))) {
    NoteWait(to.is_cpu() ? "a copy to the host" : "a copy from the host");
    pending.Complete(stream, /*host_waits=*/true);
    CopyNow(from, to);
  } else if (!with_host || IsCapturing()) {
    if (!from.is_cpu())
      pending.Complete(CurrentStream(from.device()), /*host_waits=*/false);
    LaunchCopy(from, to);
  } else {
    if (to.is_cpu()) pending.Complete(stream, /*host_waits=*/false);
    pending.Add(stream, to.is_cpu(),
                std::bind_front(CopyNow,
                                to.is_cpu() ? AsHost(from).clone() : from, to));
    AsHost(to).zero_();
  }
  return to;
}

// How the fallback returns a result into an `out` argument.
Tensor ResizeAndCopy(const Tensor& from, const Tensor& to) {
  if (to.sizes() != from.sizes()) {
    c10::TensorImpl& target = *to.unsafeGetTensorImpl();
    target.set_storage_keep_dtype(
        at::empty(from.sizes(), to.options()).storage());
    target.set_storage_offset(0);
    target.set_sizes_contiguous(from.sizes());
  }
  return Copy(from, to, /*non_blocking=*/false);
}

// With `map` applied to each tensor, also in lists.
c10::IValue Mapped(const c10::IValue& value, const Keeper& map) {
  if (value.isTensor()) return map(value.toTensor());
  if (!value.isList()) return value;
  const c10::impl::GenericList list = value.toList().copy();
  for (size_t i = 0; i < list.size(); ++i)
    list.set(i, Mapped(list.get(i), map));
  return list;
}

torch::jit::Stack AllMapped(c10::ArrayRef<c10::IValue> values,
                            const Keeper& map) {
  torch::jit::Stack mapped;
  for (const c10::IValue& value : values) mapped.push_back(Mapped(value, map));
  return mapped;
}

std::vector<Tensor> TensorsAmong(c10::ArrayRef<c10::IValue> values) {
  std::vector<Tensor> tensors;
  AllMapped(values, [&](const Tensor& tensor) {
    if (tensor.defined()) tensors.push_back(tensor);
    return tensor;
  });
  return tensors;
}

bool IsIndexing(const c10::OperatorHandle& op) {
  const std::string& name = op.schema().name();
  return name == "aten::index" || name.starts_with("aten::index_put") ||
         name.starts_with("aten::_index_put");
}

// As on CUDA, CPU scalars and CPU indices may join in any operator.
at::Device DeviceOf(const c10::OperatorHandle& op,
                    c10::ArrayRef<c10::IValue> arguments) {
  std::optional<at::Device> device;
  for (const c10::IValue& argument : arguments) {
    if (IsIndexing(op) && argument.isList()) continue;
    for (const Tensor& tensor : TensorsAmong(argument)) {
      if (tensor.is_cpu() && tensor.dim() == 0) continue;
      TORCH_CHECK(device.value_or(tensor.device()) == tensor.device(),
                  op.schema().name(), " got tensors on both ",
                  device.value_or(tensor.device()), " and ", tensor.device());
      device = tensor.device();
    }
  }
  return device && !device->is_cpu() ? *device : at::Device(kTestDeviceType);
}

bool Waits(const c10::OperatorHandle& op,
           c10::ArrayRef<c10::IValue> arguments) {
  if (!IsIndexing(op)) {
    return op.hasTag(at::Tag::data_dependent_output) ||
           op.hasTag(at::Tag::dynamic_output_shape);
  }
  return std::ranges::any_of(
      TensorsAmong(arguments[1]), [](const Tensor& index) {
        return index.is_cpu() || index.scalar_type() == at::kBool;
      });
}

void RunOnHost(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const auto run = [&] {
    at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
  };
  op.hasTag(at::Tag::nondeterministic_seeded) ? WithDeviceGenerator(run)
                                              : run();
}

void LaunchOperator(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  if (IsInsideLaunch()) {
    RunOnHost(op, stack);
    return;
  }
  const std::vector<c10::Argument>& declared = op.schema().arguments();
  const torch::jit::Stack arguments =
      torch::jit::last(*stack, declared.size()).vec();
  Work work = {.device = DeviceOf(op, arguments),
               .run = [&] { RunOnHost(op, stack); }};
  if (Waits(op, arguments)) {
    NoteWait(op.schema().name());
    PendingCopies::Get().Complete(CurrentStream(work.device),
                                  /*host_waits=*/true);
  }
  for (size_t i = 0; i < declared.size(); ++i) {
    const c10::AliasInfo* alias = declared[i].alias_info();
    if (alias == nullptr || !alias->isWrite()) continue;
    std::ranges::copy(TensorsAmong(arguments[i]),
                      std::back_inserter(work.written));
  }
  work.record = [&](const Keeper& keep) {
    const size_t returns = op.schema().returns().size();
    return [op, kept = AllMapped(arguments, keep),
            results = TensorsAmong(
                AllMapped(torch::jit::last(*stack, returns), keep))] {
      torch::jit::Stack again = AllMapped(kept, std::identity());
      RunOnHost(op, &again);
      for (size_t i = 0; const Tensor& result : TensorsAmong(again))
        CopyNow(result, results[i++]);
    };
  };
  Launch(work);
}

// Its schema does not say that it writes its statistics, so the fallback would
// leave them as they were.
std::tuple<Tensor, Tensor, Tensor> BatchNorm(
    const Tensor& input, const Bias& weight, const Bias& bias, const Bias& mean,
    const Bias& variance, bool training, double momentum, double epsilon) {
  if (!mean || !mean->defined() || !variance) {
    return at::_native_batch_norm_legit(input, weight, bias, training, momentum,
                                        epsilon);
  }
  Tensor own_mean = *mean;
  Tensor own_variance = *variance;
  return at::_native_batch_norm_legit(
      input, weight, bias, own_mean, own_variance, training, momentum, epsilon);
}

Tensor Biased(const Tensor& gates, const Bias& bias) {
  const Tensor given = bias.value_or(Tensor());
  return given.defined() ? gates.add(given) : gates;
}

// The last result of each is a workspace for a fused backward pass, which these
// do without.

std::tuple<Tensor, Tensor> GruCell(const Tensor& from_input,
                                   const Tensor& from_state,
                                   const Tensor& state, const Bias& input_bias,
                                   const Bias& state_bias) {
  return {internal::GruCell(Biased(from_input, input_bias),
                            Biased(from_state, state_bias), state),
          Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> LstmCell(const Tensor& from_input,
                                            const Tensor& from_state,
                                            const Tensor& cell,
                                            const Bias& input_bias,
                                            const Bias& state_bias) {
  return std::tuple_cat(
      internal::LstmCell(Biased(from_input, input_bias),
                         Biased(from_state, state_bias), cell),
      std::tuple(Tensor()));
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("_copy_from", Copy);
  library.impl("_copy_from_and_resize", ResizeAndCopy);
  library.impl("native_batch_norm", BatchNorm);
  // libtorch would take these apart for a device that it does not know.
  for (const char* name : {"convolution", "convolution_backward"}) {
    library.impl(name,
                 torch::CppFunction::makeFromBoxedFunction<LaunchOperator>());
  }
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<LaunchOperator>());
}

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, library) {
  library.impl("_thnn_fused_gru_cell", GruCell);
  library.impl("_thnn_fused_lstm_cell", LstmCell);
}

TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(aten, AutocastPrivateUse1, m) {
  KERNEL_PRIVATEUSEONE(linear, lower_precision_fp)
  KERNEL_PRIVATEUSEONE(conv2d, lower_precision_fp)
}

}  // namespace
}  // namespace tandem::test
