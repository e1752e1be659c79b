#include "tandem/modules/models/layers.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>
#include <c10/util/accumulate.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/accelerator/host_values.h"
#include "tandem/modules/operations/columns.h"
#include "tandem/modules/sequential.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

using TensorList = std::vector<at::Tensor>;

class PlainLayer final : public TensorDictModule {
 public:
  PlainLayer(std::string name, std::vector<Key> in_keys,
             std::vector<Key> out_keys,
             std::function<TensorList(const TensorList&)> function)
      : TensorDictModule(std::move(in_keys), std::move(out_keys)),
        name_(std::move(name)),
        function_(std::move(function)) {}

  std::string name() const override { return name_; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<PlainLayer>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& /*context*/) override {
    TensorList inputs;
    for (const Key& key : in_keys()) inputs.push_back(data.Get(key));
    for (size_t i = 0; const at::Tensor& output : function_(inputs))
      data.Set(out_keys()[i++], output);
  }

  std::string name_;
  std::function<TensorList(const TensorList&)> function_;
};

// The last `dims` become one of this width.
at::Tensor AsVector(const at::Tensor& x, size_t dims, int64_t width) {
  return x.reshape(
      ReplacePrefix({width}, 0, x.sizes().slice(0, x.dim() - dims)));
}

// The hook of a layer whose one input has this shape.
plan::Hook OnShape(
    at::IntArrayRef shape,
    std::function<plan::Slot(TensorDictModule&, plan::Lowering&, plan::Slot)>
        emit) {
  return [shape = shape.vec(), emit = std::move(emit)](
             TensorDictModule& self, plan::Lowering& lowering) -> const char* {
    const plan::Slot input = lowering.Read(self.in_keys().front());
    if (lowering.info(input).shape != shape) return plan::kOddInputs;
    lowering.Write(self.out_keys().front(), emit(self, lowering, input));
    return nullptr;
  };
}

class EmbeddingLayer final : public TensorDictModule {
 public:
  EmbeddingLayer(const Key& in_key, at::IntArrayRef shape, int64_t categories,
                 int64_t size, const Key& out_key)
      : TensorDictModule({in_key}, {out_key}),
        dims_(shape.size()),
        width_(c10::multiply_integers(shape) * size) {
    // Each row is about as long as a one-hot.
    AddParameter("weight", at::randn({categories, size}).div(std::sqrt(size)));
  }

  std::string name() const override { return "Embedding"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<EmbeddingLayer>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& /*context*/) override {
    const at::Tensor rows =
        at::embedding(tensor("weight"), data.Get(in_keys()[0]).to(at::kLong));
    data.Set(out_keys()[0], AsVector(rows, dims_ + 1, width_));
  }

  size_t dims_;
  int64_t width_;
};

}  // namespace

ModulePtr Named(NamedParts parts) {
  std::erase_if(parts, [](const auto& part) { return part.second == nullptr; });
  if (parts.empty()) return nullptr;
  std::vector<ModulePtr> modules;
  modules.reserve(parts.size());
  for (const auto& [name, module] : parts) modules.push_back(module);
  ModulePtr all = Sequential(modules);
  PartsOf(*all).modules = std::move(parts);
  return all;
}

ModulePtr FunctionLayer(std::string name, std::vector<Key> in_keys,
                        std::vector<Key> out_keys,
                        std::function<TensorList(const TensorList&)> function,
                        plan::Hook hook) {
  return plan::WithHook(
      std::make_shared<PlainLayer>(std::move(name), std::move(in_keys),
                                   std::move(out_keys), std::move(function)),
      std::move(hook));
}

ModulePtr Concatenate(const std::vector<Key>& parts, const Key& all) {
  return FunctionLayer(
      "Concatenate", parts, {all},
      [](const TensorList& inputs) { return TensorList{at::cat(inputs, -1)}; },
      [](TensorDictModule& self, plan::Lowering& lowering) -> const char* {
        std::vector<plan::Columns> columns;
        for (const Key& key : self.in_keys()) {
          const plan::Slot slot = lowering.Read(key);
          if (!lowering.IsVector(slot)) return plan::kOddInputs;
          columns.push_back({slot, 0, lowering.info(slot).width});
        }
        lowering.Write(self.out_keys().front(), EmitJoin(lowering, columns));
        return nullptr;
      });
}

ModulePtr Slice(const Key& all, int64_t first, int64_t count, const Key& part,
                bool differentiable) {
  return FunctionLayer(
      "Slice", {all}, {part},
      [=](const TensorList& inputs) {
        return TensorList{(differentiable ? inputs[0] : inputs[0].detach())
                              .narrow(-1, first, count)};
      },
      [=](TensorDictModule& /*self*/, plan::Lowering& lowering) -> const char* {
        const plan::Slot slot = lowering.Read(all);
        if (!lowering.IsVector(slot) ||
            lowering.info(slot).width < first + count)
          return plan::kOddInputs;
        lowering.Write(
            part, EmitJoin(lowering, {{slot, first, count}}, differentiable));
        return nullptr;
      });
}

ModulePtr Numbers(const Key& in_key, at::IntArrayRef shape, const Key& out_key,
                  std::vector<double> subtracted, std::vector<double> divisor) {
  const plan::Conversion conversion = {{c10::multiply_integers(shape)},
                                       at::kFloat,
                                       std::move(subtracted),
                                       std::move(divisor)};
  return FunctionLayer(
      "Numbers", {in_key}, {out_key},
      [dims = shape.size(), width = conversion.shape[0],
       offset = at::tensor(conversion.subtracted),
       unit = at::tensor(conversion.divisor)](const TensorList& inputs) {
        at::Tensor x = AsVector(inputs[0].to(at::kFloat), dims, width);
        if (offset.numel() > 0) x = x.sub(FromHost(offset, x.options()));
        return TensorList{unit.numel() > 0 ? x.div(FromHost(unit, x.options()))
                                           : x};
      },
      OnShape(shape, [conversion](TensorDictModule& /*self*/,
                                  plan::Lowering& lowering, plan::Slot input) {
        return EmitConversion(lowering, input, conversion);
      }));
}

ModulePtr OneHots(const Key& in_key, at::IntArrayRef shape, int64_t categories,
                  const Key& out_key) {
  return FunctionLayer(
      "OneHot", {in_key}, {out_key},
      [categories, dims = shape.size(),
       count = c10::multiply_integers(shape)](const TensorList& inputs) {
        const at::Tensor spread = inputs[0].unsqueeze(-1).eq(
            at::arange(categories, inputs[0].device()));
        return TensorList{
            AsVector(spread.to(at::kFloat), dims + 1, count * categories)};
      },
      OnShape(shape, [categories](TensorDictModule& /*self*/,
                                  plan::Lowering& lowering, plan::Slot input) {
        return EmitOneHot(lowering, input, categories);
      }));
}

ModulePtr Embeddings(const Key& in_key, at::IntArrayRef shape,
                     int64_t categories, int64_t size, const Key& out_key) {
  return plan::WithHook(
      std::make_shared<EmbeddingLayer>(in_key, shape, categories, size,
                                       out_key),
      OnShape(shape, [](TensorDictModule& self, plan::Lowering& lowering,
                        plan::Slot input) {
        return EmitEmbedding(lowering, input,
                             PartsOf(self).tensors.front().value);
      }));
}

}  // namespace tandem::internal
