#include "tandem/tensordict/core/overwrite.h"

#include <ATen/MemoryOverlap.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/selection.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/views.h"

namespace tandem::internal {
namespace {

using Value = TensorDict::Value;

// Something of the kind and trailing shape of `model`, with `dims` leading dims
// replaced by `size`.
Value Blank(const Value& model, size_t dims, at::IntArrayRef size,
            const TensorDict& holder) {
  const c10::DimVector shape = ReplacePrefix(model.shape(), dims, size);
  if (const at::Tensor* tensor = model.tensor()) {
    return at::zeros(shape, tensor->options().device(
                                holder.device().value_or(tensor->device())));
  }
  if (model.non_tensor() != nullptr)
    return SpreadOver(NonTensor::FromJson("null"), shape);
  return TensorDict(shape, holder.device());
}

const void* MemoryOf(const at::Tensor& tensor) {
  return tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl()
                              : nullptr;
}

}  // namespace

void CheckWritable(const Path& path, const at::Tensor& tensor) {
  TORCH_CHECK(tensor.numel() == 0 ||
                  at::has_internal_overlap(tensor) != at::MemOverlap::Yes,
              "cannot write into ", path,
              ": it is expanded, so its elements share memory; Clone it first");
  TORCH_CHECK(!tensor.is_inference() || c10::InferenceMode::is_enabled(),
              "cannot write into ", path,
              ": it was made in inference mode; Clone it first");
  const auto is_parameter = [](const at::TensorBase& x) {
    return x.requires_grad() && x.is_leaf();
  };
  const bool tracked = is_parameter(tensor) ||
                       (tensor.is_view() && is_parameter(tensor._base()));
  TORCH_CHECK(!at::GradMode::is_enabled() || !tracked, "cannot write into ",
              path, ": it requires a gradient; use at::NoGradGuard");
}

Overwrite& Overwrite::Whole(const TensorDict& target,
                            const TensorDict& source) {
  create_ = false;
  Plan(target, nullptr, nullptr, source);
  return *this;
}

Overwrite& Overwrite::Into(const TensorDict& target, const Part& part,
                           const TensorDict& source, bool create) {
  create_ = create;
  Plan(target, nullptr, part, source);
  return *this;
}

void Overwrite::Plan(const TensorDict& target, const Path* outer,
                     const Part& part, const TensorDict& source) {
  if (!target.is_lazy()) {
    for (const auto& [name, value] : source.Entries())
      PlanEntry(target, Path::Of(outer, name), part, value);
    return;
  }
  const at::IntArrayRef size = part ? part->size() : at::IntArrayRef();
  const int64_t dims = part ? std::ssize(part->batch_size()) : 0;
  const TensorDict whole = WithLeadingDims(
      source, ReplacePrefix(target.batch_size(), dims, size), outer);
  if (target.stack_dim() < dims) {
    PlanAcrossMembers(target, outer, *part, whole);
    return;
  }
  for (int64_t i = 0; i < std::ssize(target.members()); ++i) {
    Plan(target.members()[i], outer, part,
         SelectAlong(whole, target.stack_dim() - dims + std::ssize(size), i));
  }
}

// Gives each member the elements that fall on it, as a list of their positions
// there.
void Overwrite::PlanAcrossMembers(const TensorDict& stack, const Path* outer,
                                  const Selection& part,
                                  const TensorDict& source) {
  const at::IntArrayRef batch = part.batch_size();
  const int64_t dim = stack.stack_dim();
  const at::Tensor owners = part.Read(Coordinates(batch, dim));
  const at::Tensor listed = owners.contiguous();
  const auto* first = listed.const_data_ptr<int64_t>();
  for (const int64_t owner : std::set<int64_t>(first, first + listed.numel())) {
    const Selection mine(part.size(), {owners.eq(owner)});
    const auto read = [&](const at::Tensor& tensor) {
      return mine.Read(tensor);
    };
    const TensorDict rows =
        ChangeBatch(source, {.dims = std::ssize(part.size()),
                             .size = mine.size(),
                             .function = read});
    std::vector<at::indexing::TensorIndex> positions;
    for (int64_t other = 0; other < std::ssize(batch); ++other) {
      if (other != dim)
        positions.emplace_back(read(part.Read(Coordinates(batch, other))));
    }
    // Without other dims, all rows name the member as a whole, and the last
    // wins.
    Plan(stack.members()[owner], outer,
         std::make_shared<Selection>(Without(batch, dim), positions),
         positions.empty() ? SelectAlong(rows, 0, mine.size()[0] - 1) : rows);
  }
}

void Overwrite::PlanEntry(const TensorDict& target, const Path& path,
                          const Part& part, const Value& source) {
  const std::string& name = path.names.back();
  const at::IntArrayRef size = part ? part->size() : at::IntArrayRef();
  const at::IntArrayRef batch = part ? part->batch_size() : at::IntArrayRef();
  const Value* found = Level::Of(target).Find(name);
  TORCH_CHECK(found != nullptr || create_, "cannot write into ", path,
              ": there is no entry of that name");
  TORCH_CHECK(found != nullptr || !target.locked(), "cannot add ", path,
              ": the container is locked");
  Value from = source;
  if (from.nested() != nullptr) {
    from = WithLeadingDims(
        *from.nested(), ReplacePrefix(target.batch_size(), batch.size(), size),
        &path);
  }
  const Value own = found != nullptr
                        ? *found
                        : Level::Of(target).Admit(
                              path, Blank(from, size.size(), batch, target));
  if (found == nullptr) new_entries_.push_back({target, {name, own}});
  TORCH_CHECK(SameKind(own, from), "cannot write ", KindOf(from), " into ",
              path, ", which is ", KindOf(own));
  if (own.nested() != nullptr) {
    Plan(*own.nested(), &path, part, *from.nested());
    return;
  }

  const c10::DimVector shape = ReplacePrefix(own.shape(), batch.size(), size);
  if (from.non_tensor() != nullptr && StartsWith(shape, from.shape()))
    from = SpreadOver(*from.non_tensor(), shape);
  TORCH_CHECK(from.shape() == at::IntArrayRef(shape), "cannot write into ",
              path, part ? ": the shape of that part is " : ": its shape is ",
              at::IntArrayRef(shape), ", but the source's is ", from.shape());
  if (own.non_tensor() != nullptr && Level::Of(target).mirrors_files) {
    const NonTensor present = !part ? *own.non_tensor()
                                    : Rearranged(*own.non_tensor(), shape,
                                                 [&](const at::Tensor& picks) {
                                                   return part->Read(picks);
                                                 });
    TORCH_CHECK(
        present == *from.non_tensor(), "cannot change the non-tensor ", path,
        " of a shared mapping, since its file would not follow; use Save");
  }
  if (const at::Tensor* tensor = own.tensor()) {
    if (!part && tensor->is_same(*from.tensor())) return;
    CheckWritable(path, *tensor);
    if (part) from = from.tensor()->to(tensor->device(), tensor->scalar_type());
  }
  writes_.push_back({target, name, part, std::move(from)});
}

void Overwrite::Commit() {
  for (auto& [level, entry] : new_entries_) {
    if (Level::Of(level).Find(entry.name) == nullptr)
      Level::Of(level).entries.push_back(std::move(entry));
  }
  std::set<const void*> written;
  for (const Write& write : writes_) {
    if (const at::Tensor* tensor =
            Level::Of(write.level).Find(write.name)->tensor()) {
      written.insert(MemoryOf(*tensor));
    }
  }
  for (Write& write : writes_) {
    if (write.source.tensor() != nullptr &&
        written.contains(MemoryOf(*write.source.tensor()))) {
      write.source = write.source.tensor()->clone();
    }
  }
  for (const auto& [level, name, part, source] : writes_) {
    Value& own = *Level::Of(level).Find(name);
    if (own.tensor() != nullptr && part) {
      part->Write(*own.tensor(), *source.tensor());
    } else if (own.tensor() != nullptr) {
      CopyInto(*own.tensor(), *source.tensor());
    } else if (!part) {
      own = source;
    } else {
      own = Combine(std::array{*own.non_tensor(), *source.non_tensor()},
                    [&](at::TensorList picks) {
                      at::Tensor all =
                          picks[0].clone(at::MemoryFormat::Contiguous);
                      part->Write(all, picks[1]);
                      return all;
                    });
    }
  }
}

}  // namespace tandem::internal
