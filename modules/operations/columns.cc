#include "tandem/modules/operations/columns.h"

#include <ATen/Dispatch_v2.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/arrays.h"

namespace tandem::internal::plan {
namespace {

// Adds pieces of slots to pieces of one that starts at zero. Each piece's
// gradient is that of the place where it went.
class Placement final : public Copyable<Placement> {
 public:
  struct Piece {
    Columns from;
    int64_t from_width;
    int64_t to;
  };

  Placement(std::vector<Piece> pieces, Slot output, int64_t width)
      : pieces_(std::move(pieces)), output_(output), width_(width) {}

  void Forward(const Block& block) override {
    for (int64_t filled = 0; const auto& [from, stride, to] : pieces_) {
      (to < filled ? kernels::AddMatrix : kernels::CopyMatrix)(
          block.value(from.slot) + from.first, stride, block.rows, from.count,
          block.value(output_) + to, width_);
      filled = to + from.count;
    }
  }

  void Backward(const Block& block) override {
    for (const auto& [from, stride, to] : pieces_) {
      if (float* gradient = block.gradient(from.slot)) {
        kernels::AddMatrix(block.gradient(output_) + to, width_, block.rows,
                           from.count, gradient + from.first, stride);
      }
    }
  }

 private:
  std::vector<Piece> pieces_;
  Slot output_;
  int64_t width_;
};

// Calls `task` with a value of the dtype's C++ type.
template <typename Task>
void WithType(at::ScalarType dtype, Task task) {
  AT_DISPATCH_V2(dtype, "a conversion", AT_WRAP([&] { task(scalar_t()); }),
                 AT_EXPAND(AT_ALL_TYPES),
                 AT_EXPAND(AT_BAREBONES_UNSIGNED_TYPES), at::kBool, at::kHalf,
                 at::kBFloat16);
}

// In float64. One side is not float32, so it has no gradient.
class Converter final : public Copyable<Converter> {
 public:
  Converter(Slot input, Slot output, const SlotInfo& from,
            Conversion conversion)
      : input_(input),
        output_(output),
        from_(from.dtype),
        width_(from.width),
        to_(std::move(conversion)) {}

  void Forward(const Block& block) override {
    numbers_.resize(block.rows * width_);
    WithType(from_, [&]<typename T>(T /*type*/) {
      std::transform(block.value<T>(input_),
                     block.value<T>(input_) + numbers_.size(), numbers_.begin(),
                     [](T x) { return static_cast<double>(x); });
    });
    for (double* row = numbers_.data(); row < numbers_.data() + numbers_.size();
         row += width_) {
      for (size_t i = 0; i < to_.subtracted.size(); ++i)
        row[i] -= to_.subtracted[i];
      for (size_t i = 0; i < to_.divisor.size(); ++i) row[i] /= to_.divisor[i];
    }
    WithType(to_.dtype, [&]<typename T>(T /*type*/) {
      std::ranges::transform(numbers_, block.value<T>(output_),
                             [](double x) { return static_cast<T>(x); });
    });
  }

 private:
  Slot input_;
  Slot output_;
  at::ScalarType from_;
  int64_t width_;
  Conversion to_;
  std::vector<double> numbers_;
};

// y = (x - subtracted) / divisor, and dx = dy / divisor
class Rescaling final : public Copyable<Rescaling> {
 public:
  Rescaling(Slot input, Slot output, int64_t width, const Conversion& given)
      : input_(input),
        output_(output),
        subtracted_(given.subtracted.begin(), given.subtracted.end()),
        divisor_(given.divisor.begin(), given.divisor.end()) {
    subtracted_.resize(width, 0);
    divisor_.resize(width, 1);
  }

  void Forward(const Block& block) override {
    kernels::Standardize(block.value(input_), subtracted_, divisor_.data(),
                         std::numeric_limits<float>::infinity(),
                         {block.value(output_), block.rows * divisor_.size()});
  }

  void Backward(const Block& block) override {
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* dx = block.gradient(input_);
    const float* dy = block.gradient(output_);
    for (int64_t row = 0; row < block.rows; ++row) {
      for (const float divisor : divisor_) *dx++ += *dy++ / divisor;
    }
  }

 private:
  Slot input_;
  Slot output_;
  std::vector<float> subtracted_;
  std::vector<float> divisor_;
};

class OneHotOperation final : public Copyable<OneHotOperation> {
 public:
  OneHotOperation(Slot input, Slot output, int64_t indices, int64_t categories)
      : input_(input),
        output_(output),
        indices_(indices),
        categories_(categories) {}

  void Forward(const Block& block) override {
    float* to = block.value(output_);
    std::fill_n(to, block.rows * indices_ * categories_, 0.0F);
    for (const int64_t index :
         std::span(block.value<int64_t>(input_), block.rows * indices_)) {
      if (index >= 0 && index < categories_) to[index] = 1;
      to += categories_;
    }
  }

 private:
  Slot input_;
  Slot output_;
  int64_t indices_;
  int64_t categories_;
};

// y = table[index], and dtable[index] += dy. It keeps the dy of each index,
// since a table may have far more rows than a batch.
class Lookup final : public Copyable<Lookup> {
 public:
  Lookup(Slot input, Slot output, int64_t indices, const at::Tensor& table)
      : input_(input),
        output_(output),
        indices_(indices),
        table_(table),
        size_(table.size(1)) {}

  void Start(bool /*trainable*/) override {
    seen_.clear();
    gradients_.clear();
  }

  void Forward(const Block& block) override {
    const auto* table = table_.const_data_ptr<float>();
    const int64_t categories = table_.size(0);
    for (float* to = block.value(output_);
         const int64_t index : IndicesIn(block)) {
      TORCH_CHECK_INDEX(index >= 0 && index < categories, "the index ", index,
                        " is out of range for an embedding of ", categories);
      to = std::copy_n(table + index * size_, size_, to);
    }
  }

  void Backward(const Block& block) override {
    if (!block.to_parameters) return;
    const std::span<const int64_t> indices = IndicesIn(block);
    const float* dy = block.gradient(output_);
    seen_.insert(seen_.end(), indices.begin(), indices.end());
    gradients_.insert(gradients_.end(), dy, dy + indices.size() * size_);
  }

  void AddGradients() const override {
    float* sums = GradientOf(table_);
    for (size_t i = 0; sums != nullptr && i < seen_.size(); ++i) {
      kernels::AddScaled(1, &gradients_[i * size_],
                         std::span(sums + seen_[i] * size_, size_));
    }
  }

 private:
  std::span<const int64_t> IndicesIn(const Block& block) const {
    return {block.value<int64_t>(input_),
            static_cast<size_t>(block.rows * indices_)};
  }

  Slot input_;
  Slot output_;
  int64_t indices_;
  const at::Tensor& table_;
  int64_t size_;
  std::vector<int64_t> seen_;
  std::vector<float> gradients_;
};

}  // namespace

Slot EmitJoin(Lowering& lowering, const std::vector<Columns>& parts,
              bool differentiable) {
  Signature signature = {.differentiable = differentiable};
  std::vector<Placement::Piece> pieces;
  int64_t width = 0;
  for (const Columns& part : parts) {
    signature.inputs.push_back(part.slot);
    pieces.push_back({part, lowering.info(part.slot).width,
                      std::exchange(width, width + part.count)});
  }
  const Slot output = lowering.NewSlot({width});
  signature.outputs = {output};
  lowering.Emit(std::move(signature),
                std::make_shared<Placement>(std::move(pieces), output, width));
  return output;
}

Slot EmitSum(Lowering& lowering, const std::vector<Slot>& terms) {
  std::vector<Placement::Piece> pieces;
  pieces.reserve(terms.size());
  for (const Slot term : terms) pieces.push_back({{term, 0, 1}, 1, 0});
  const Slot output = lowering.NewSlot({});
  lowering.Emit({.inputs = terms, .outputs = {output}},
                std::make_shared<Placement>(std::move(pieces), output, 1));
  return output;
}

Slot EmitConversion(Lowering& lowering, Slot input,
                    const Conversion& conversion) {
  const SlotInfo from = lowering.info(input);
  const Slot output = lowering.NewSlot(conversion.shape, conversion.dtype);
  const Signature signature = {.inputs = {input}, .outputs = {output}};
  if (from.dtype != at::kFloat || conversion.dtype != at::kFloat) {
    lowering.Emit(signature,
                  std::make_shared<Converter>(input, output, from, conversion));
  } else if (conversion.subtracted.empty() && conversion.divisor.empty()) {
    const Placement::Piece all = {{input, 0, from.width}, from.width, 0};
    lowering.Emit(signature, std::make_shared<Placement>(std::vector{all},
                                                         output, from.width));
  } else {
    lowering.Emit(signature, std::make_shared<Rescaling>(
                                 input, output, from.width, conversion));
  }
  return output;
}

Slot EmitCast(Lowering& lowering, Slot input, at::ScalarType dtype) {
  const SlotInfo& from = lowering.info(input);
  return from.dtype == dtype
             ? input
             : EmitConversion(lowering, input, {from.shape, dtype});
}

Slot EmitOneHot(Lowering& lowering, Slot indices, int64_t categories) {
  const Slot input = EmitCast(lowering, indices, at::kLong);
  const int64_t count = lowering.info(input).width;
  const Slot output = lowering.NewSlot({count * categories});
  lowering.Emit(
      {.inputs = {input}, .outputs = {output}},
      std::make_shared<OneHotOperation>(input, output, count, categories));
  return output;
}

Slot EmitEmbedding(Lowering& lowering, Slot indices, const at::Tensor& table) {
  const Slot input = EmitCast(lowering, indices, at::kLong);
  const int64_t count = lowering.info(input).width;
  const Slot output = lowering.NewSlot({count * table.size(1)});
  lowering.Emit({.inputs = {input}, .outputs = {output}, .tensors = {&table}},
                std::make_shared<Lookup>(input, output, count, table));
  return output;
}

}  // namespace tandem::internal::plan
