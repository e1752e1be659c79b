#include "tandem/tensordict/core/selection.h"

#include <ATen/ExpandUtils.h>
#include <ATen/core/List.h>
#include <ATen/ops/atleast_1d.h>
#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>

#include "tandem/tensordict/layout/direct_access.h"
#include "tandem/tensordict/layout/direct_copy.h"

namespace tandem::internal {
namespace {

using at::indexing::TensorIndex;

// More gain from libtorch's threads.
constexpr int64_t kMaxDirectElements = 1 << 15;

bool IsMask(const TensorIndex& item) {
  return item.is_tensor() && item.tensor().scalar_type() == at::kBool;
}

// An integer tensor without dims counts as an integer.
bool IsArray(const TensorIndex& item) {
  return item.is_boolean() || IsMask(item) ||
         (item.is_tensor() && item.tensor().dim() > 0);
}

int64_t DimsTaken(const TensorIndex& item) {
  if (IsMask(item)) return item.tensor().dim();
  return item.is_integer() || item.is_slice() || item.is_tensor() ? 1 : 0;
}

// Whether nothing stands between the arrays and integers, which decides where
// NumPy puts their dims.
bool AreAdjacent(at::ArrayRef<TensorIndex> index) {
  int runs = 0;
  bool inside = false;
  for (const TensorIndex& item : index) {
    const bool picks =
        item.is_integer() || item.is_tensor() || item.is_boolean();
    runs += picks && !inside ? 1 : 0;
    inside = picks;
  }
  return runs <= 1;
}

// libtorch cannot gather or scatter every dtype, but moving elements needs only
// their width.
at::Tensor AsMovable(const at::Tensor& tensor) {
  switch (tensor.scalar_type()) {
    case at::kUInt16:
      return tensor.view(at::kShort);
    case at::kUInt32:
    case at::kComplexHalf:
      return tensor.view(at::kInt);
    case at::kUInt64:
      return tensor.view(at::kLong);
    default:
      return at::isFloat8Type(tensor.scalar_type()) ? tensor.view(at::kByte)
                                                    : tensor;
  }
}

void CheckPosition(int64_t position, int64_t dim, int64_t size) {
  TORCH_CHECK_INDEX(position >= -size && position < size, "index ", position,
                    " is out of bounds for batch dim ", dim, " of size ", size);
}

}  // namespace

Selection::Selection(at::IntArrayRef batch_size,
                     at::ArrayRef<TensorIndex> index)
    : batch_size_(batch_size) {
  int64_t spare = std::ssize(batch_size);
  for (const TensorIndex& item : index) {
    spare -= DimsTaken(item);
    TORCH_CHECK_INDEX(
        !item.is_tensor() || at::isIntegralType(item.tensor().scalar_type(),
                                                /*includeBool=*/true),
        "an index tensor must hold integers or bools, not ",
        item.tensor().dtype());
  }
  TORCH_CHECK_INDEX(spare >= 0, "too many indices for the batch size ",
                    batch_size);
  TORCH_CHECK_INDEX(
      std::ranges::count_if(index, &TensorIndex::is_ellipsis) <= 1,
      "an index can have only one ellipsis");

  const bool has_array = std::ranges::any_of(index, IsArray);
  for (const TensorIndex& item : index) {
    if (item.is_ellipsis()) {
      for (; spare > 0; --spare) Keep();
    } else if (item.is_none()) {
      AddNewDim();
    } else if (item.is_slice()) {
      AddSlice(item.slice());
    } else if (item.is_boolean()) {
      AddMask(at::scalar_tensor(item.boolean(), at::kBool));
    } else if (IsMask(item)) {
      AddMask(item.tensor());
    } else if (IsArray(item)) {
      AddPositions(item.tensor().to(at::kLong));
    } else {
      AddInteger(item.is_integer() ? item.integer().expect_int()
                                   : item.tensor().item<int64_t>(),
                 has_array);
    }
  }
  for (; spare > 0; --spare) Keep();
  if (has_array) MergeArrays(AreAdjacent(index));
}

void Selection::Keep() {
  size_.push_back(batch_size_[next_]);
  origins_.push_back(next_++);
}

void Selection::AddInteger(int64_t position, bool as_array) {
  if (as_array) {
    AddPositions(at::scalar_tensor(position, at::kLong));
    return;
  }
  CheckPosition(position, next_, batch_size_[next_]);
  steps_.push_back(
      {.kind = Step::Kind::kSelect,
       .dim = std::ssize(size_),
       .start = position < 0 ? position + batch_size_[next_] : position});
  ++next_;
}

void Selection::AddSlice(const at::indexing::Slice& slice) {
  const int64_t size = batch_size_[next_];
  const int64_t step =
      std::clamp(slice.step().expect_int(), -size - 1, size + 1);
  const int64_t before = step < 0 ? -1 : 0;
  const auto clipped = [&](int64_t end) {
    return std::clamp(end < 0 ? end + size : end, before, size + before);
  };
  const int64_t start = clipped(slice.start().expect_int());
  const int64_t distance =
      (clipped(slice.stop().expect_int()) - start) * (step < 0 ? -1 : 1);
  const int64_t stride = std::abs(step);
  const int64_t length = distance <= 0 ? 0 : (distance - 1) / stride + 1;
  const int64_t span = length == 0 ? 0 : (length - 1) * stride + 1;
  const int64_t lowest = step < 0 ? start + 1 - span : start;
  if (step < 0 && length > 1) backward_.push_back(std::ssize(size_));
  if (length != size) {
    steps_.push_back({.kind = Step::Kind::kSlice,
                      .dim = std::ssize(size_),
                      .start = lowest,
                      .stop = lowest + span,
                      .stride = stride});
  }
  Keep();
  size_.back() = length;
}

void Selection::AddNewDim() {
  steps_.push_back({.kind = Step::Kind::kNewDim, .dim = std::ssize(size_)});
  size_.push_back(1);
  origins_.push_back(-1);
}

void Selection::AddPositions(const at::Tensor& positions) {
  const int64_t size = batch_size_[next_];
  const at::Tensor host = positions.cpu().contiguous();
  bool negative = false;
  for (const int64_t position :
       std::span(host.const_data_ptr<int64_t>(), host.numel())) {
    CheckPosition(position, next_, size);
    negative = negative || position < 0;
  }
  // A copy, in case the index is itself among what is written to.
  arrays_.push_back(negative ? positions.remainder(size) : positions.clone());
  array_dims_.push_back(std::ssize(size_));
  Keep();
}

void Selection::AddMask(const at::Tensor& mask) {
  const at::IntArrayRef covered = batch_size().slice(next_, mask.dim());
  TORCH_CHECK_INDEX(mask.sizes() == covered, "a mask of shape ", mask.sizes(),
                    " does not fit the batch dims ", covered);
  for (const at::Tensor& positions : at::atleast_1d(mask).nonzero().unbind(1)) {
    arrays_.push_back(positions);
    array_dims_.push_back(std::ssize(size_));
    if (mask.dim() == 0) {
      AddNewDim();
    } else {
      Keep();
    }
  }
}

void Selection::MergeArrays(bool adjacent) {
  c10::DimVector shape;
  for (const at::Tensor& array : arrays_) {
    TORCH_CHECK_INDEX(at::are_expandable(shape, array.sizes()),
                      "index tensors of the shapes ", at::IntArrayRef(shape),
                      " and ", array.sizes(), " do not broadcast together");
    shape = at::infer_size_dimvector(shape, array.sizes());
  }
  arrays_at_ = adjacent ? array_dims_.front() : 0;
  const int64_t origin = arrays_.size() == 1 && shape.size() == 1
                             ? origins_[array_dims_.front()]
                             : -1;
  for (int64_t& dim : backward_) {
    dim -= std::ranges::count_if(array_dims_,
                                 [dim](int64_t taken) { return taken < dim; });
    if (dim >= arrays_at_) dim += std::ssize(shape);
  }
  for (const int64_t dim : std::views::reverse(array_dims_)) {
    size_.erase(size_.begin() + dim);
    origins_.erase(origins_.begin() + dim);
  }
  size_.insert(size_.begin() + arrays_at_, shape.begin(), shape.end());
  origins_.insert(origins_.begin() + arrays_at_, shape.size(), origin);
}

at::Tensor Selection::StepDirectly(const at::Tensor& tensor) const {
  c10::DimVector sizes(tensor.sizes());
  c10::DimVector strides(tensor.strides());
  int64_t offset = tensor.storage_offset();
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::kNewDim) {
      strides.insert(strides.begin() + step.dim,
                     step.dim < std::ssize(sizes)
                         ? sizes[step.dim] * strides[step.dim]
                         : 1);
      sizes.insert(sizes.begin() + step.dim, 1);
      continue;
    }
    offset += step.start * strides[step.dim];
    if (step.kind == Step::Kind::kSelect) {
      sizes.erase(sizes.begin() + step.dim);
      strides.erase(strides.begin() + step.dim);
    } else {
      sizes[step.dim] =
          (step.stop - step.start + step.stride - 1) / step.stride;
      strides[step.dim] *= step.stride;
    }
  }
  return DirectView(tensor, sizes, strides, offset);
}

at::Tensor Selection::StepByOperators(const at::Tensor& tensor) const {
  at::Tensor view = tensor;
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::kSelect) {
      view = view.select(step.dim, step.start);
    } else if (step.kind == Step::Kind::kSlice) {
      view = view.slice(step.dim, step.start, step.stop, step.stride);
    } else {
      view = view.unsqueeze(step.dim);
    }
  }
  return view;
}

at::Tensor Selection::View(const at::Tensor& tensor) const {
  at::Tensor view = !steps_.empty() && AllowsDirectAccess(tensor)
                        ? StepDirectly(tensor)
                        : StepByOperators(tensor);
  for (int64_t i = 0; i < std::ssize(array_dims_); ++i) {
    if (array_dims_[i] != arrays_at_ + i)
      view = view.movedim(array_dims_[i], arrays_at_ + i);
  }
  return view;
}

c10::List<std::optional<at::Tensor>> Selection::ArraysFor(
    const at::Tensor& tensor) const {
  const c10::List<std::optional<at::Tensor>> arrays;  // A handle.
  arrays.resize(arrays_at_);
  for (const at::Tensor& array : arrays_)
    arrays.push_back(array.to(tensor.device()));
  return arrays;
}

at::Tensor Selection::Read(const at::Tensor& tensor) const {
  if (arrays_.empty() && backward_.empty()) return View(tensor);
  at::Tensor part = View(AsMovable(tensor));
  // index_select is faster, but copies all of a tensor that is not contiguous.
  if (arrays_.size() == 1 && arrays_at_ == 0 && arrays_[0].dim() == 1 &&
      part.is_contiguous()) {
    const at::Tensor rows = arrays_[0].contiguous();
    const bool direct = rows.is_cpu() && AllowsDirectAccess(part) &&
                        rows.numel() * part.stride(0) <= kMaxDirectElements;
    part = direct ? DirectRows(part, {rows.const_data_ptr<int64_t>(),
                                      static_cast<size_t>(rows.numel())})
                  : part.index_select(0, rows.to(part.device()));
  } else if (!arrays_.empty()) {
    part = part.index(ArraysFor(part));
  }
  if (!backward_.empty()) part = part.flip(backward_);
  return part.dtype() == tensor.dtype() ? part
                                        : part.view(tensor.scalar_type());
}

void Selection::Write(const at::Tensor& tensor, const at::Tensor& part) const {
  const at::Tensor forward =
      backward_.empty() ? AsMovable(part) : AsMovable(part).flip(backward_);
  if (arrays_.empty()) {
    View(AsMovable(tensor)).copy_(forward);
  } else {
    View(AsMovable(tensor)).index_put_(ArraysFor(tensor), forward);
  }
}

}  // namespace tandem::internal
