#include "tandem/envs/core/step_slots.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

bool HoldsSameTensors(const TensorDict& a, const TensorDict& b) {
  return std::ranges::equal(
      a.Entries(), b.Entries(), [](const auto& x, const auto& y) {
        if (x.value.non_tensor() != nullptr) return false;
        if (x.value.tensor() != nullptr) {
          return y.value.tensor() != nullptr &&
                 x.value.tensor()->is_same(*y.value.tensor());
        }
        return y.value.nested() != nullptr &&
               HoldsSameTensors(*x.value.nested(), *y.value.nested());
      });
}

}  // namespace

void FillSlots(TensorDict& slots, const char* complaint,
               c10::function_ref<void(TensorDict&)> fill) {
  TensorDict filled = slots.ShallowCopy();
  fill(filled);
  if (HoldsSameTensors(filled, slots)) return;
  CheckSameLayout(filled, slots, complaint);
  // By leaves, since a level that has become empty does not count.
  std::vector<Key> keys;
  for (const auto& [key, slot] : slots.Leaves()) {
    keys.push_back(key);
    const at::Device device = filled.Get(key).device();
    TORCH_CHECK(device == slot.device(), complaint, ": ", key, " is on ",
                device, ", not on ", slot.device());
  }
  slots.UpdateInPlace(filled.Select(keys));
}

void SettleFlags(const TensorDict& next, const std::vector<FlagKeys>& levels) {
  for (const FlagKeys& flags : levels) {
    const at::Tensor done = next.Get(flags.done);
    const at::Tensor terminated = next.Get(flags.terminated);
    const at::Tensor truncated = next.Get(flags.truncated);
    if (IsDense<bool>(done) && IsDense<bool>(terminated) &&
        IsDense<bool>(truncated) && done.sizes() == terminated.sizes() &&
        done.sizes() == truncated.sizes()) {
      auto* over = terminated.data_ptr<bool>();
      const auto* cut = truncated.const_data_ptr<bool>();
      for (bool& flag : std::span(done.data_ptr<bool>(), done.numel())) {
        *over = *over || (flag && !*cut);
        flag = *over || *cut;
        ++over;
        ++cut;
      }
      continue;
    }
    const at::Tensor beside = truncated.to(terminated.device());
    terminated.logical_or_(done.to(terminated.device()).gt(beside));
    done.copy_(terminated.logical_or(beside));
  }
}

std::function<TensorDict(int64_t)> StepInputs(const TensorDict& steps,
                                              const std::vector<Key>& carried) {
  return [present = Exclude(steps, {"next"}),
          written = steps.GetNested("next").Select(carried),
          carries = !carried.empty()](int64_t t) {
    TensorDict input = StepOf(present, t);
    // Copied, since the environment writes into the same slots.
    if (carries) input.Set("next", StepOf(written, t).Clone());
    return input;
  };
}

void CopyMaskedRows(std::span<const bool> mask, const void* from, void* to,
                    size_t bytes) {
  const size_t size = bytes / mask.size();
  const auto end = mask.end();
  // Neighbouring rows go in one call.
  for (auto first = std::find(mask.begin(), end, true);
       size > 0 && first != end;) {
    const auto gap = std::find(first, end, false);
    const size_t offset = (first - mask.begin()) * size;
    const size_t count = (gap - first) * size;
    if (from == nullptr) {
      std::memset(static_cast<char*>(to) + offset, 0, count);
    } else {
      std::memcpy(static_cast<char*>(to) + offset,
                  static_cast<const char*>(from) + offset, count);
    }
    first = std::find(gap, end, true);
  }
}

}  // namespace tandem::internal
