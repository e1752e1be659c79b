#include "tandem/tests/tensordict/generators.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/property.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {
namespace {

using internal::ReplacePrefix;

NonTensor PickValues(at::IntArrayRef shape) {
  constexpr std::array kValues = {"null",
                                  "true",
                                  "-7",
                                  "0.1",
                                  R"("é\n\"")",
                                  "[1,[2]]",
                                  R"({"a":{"b":[]}})",
                                  "18446744073709551615"};
  std::vector<NonTensor> items(c10::multiply_integers(shape),
                               NonTensor::FromJson(PickFrom(kValues)));
  if (Toss()) {
    for (NonTensor& item : items) item = NonTensor::FromJson(PickFrom(kValues));
  }
  return NonTensor::FromItems(items, shape);
}

TensorDict PickLevel(at::IntArrayRef batch_size, int depth) {
  constexpr std::array kKeys = {"a",  "b.c", "a b",   "x/y", "..",
                                "é%", "C:",  "tab\t", "0",   "type"};
  if (const int64_t dim = Pick(0, 8);
      depth < 3 && dim < std::ssize(batch_size) && batch_size[dim] > 0) {
    std::vector<TensorDict> members;
    while (std::ssize(members) < batch_size[dim]) {
      members.push_back(
          PickLevel(internal::Without(batch_size, dim), depth + 1));
    }
    return LazyStack(members, dim);
  }
  TensorDict data(batch_size);
  for (int64_t entries = Pick(0, 3); entries > 0; --entries) {
    const c10::DimVector shape = ReplacePrefix(PickShape(0, 1), 0, batch_size);
    const char* key = PickFrom(kKeys);
    const int64_t kind = Pick(0, depth < 3 ? 4 : 3);
    if (kind < 3)
      data.Set(key, PickTensor(shape, PickFrom(internal::kStoredDtypes)));
    if (kind == 3) data.Set(key, PickValues(shape));
    if (kind == 4) data.Set(key, PickLevel(shape, depth + 1));
  }
  return data;
}

std::string BytesOf(const at::Tensor& tensor) {
  const at::Tensor host = tensor.cpu().contiguous();
  return {static_cast<const char*>(host.const_data_ptr()), host.nbytes()};
}

bool Same(const TensorDict& a, const TensorDict& b) {
  if (a.batch_size() != b.batch_size() || a.names() != b.names() ||
      a.device() != b.device() || a.is_lazy() != b.is_lazy()) {
    return false;
  }
  if (a.is_lazy()) {
    return a.stack_dim() == b.stack_dim() &&
           std::ranges::equal(a.members(), b.members(), Same);
  }
  return a.Keys().size() == b.Keys().size() &&
         std::ranges::all_of(a.Entries(), [&](const TensorDict::Entry& entry) {
           const auto& [name, value] = entry;
           if (value.nested() != nullptr)
             return Same(*value.nested(), b.GetNested(name));
           if (value.non_tensor() != nullptr)
             return *value.non_tensor() == b.GetNonTensor(name);
           return value.shape() == b[name].sizes() &&
                  value.tensor()->dtype() == b[name].dtype() &&
                  BytesOf(*value.tensor()) == BytesOf(b[name]);
         });
}

}  // namespace

TensorDict PickContainer(at::IntArrayRef batch_size) {
  const auto numbers = [&](at::IntArrayRef own) {
    return Counting(ReplacePrefix(own, 0, batch_size)).add(100 * Pick(0, 9));
  };
  const at::Tensor id = numbers({}).to(at::kLong);
  std::vector<NonTensor> labels;
  for (const int64_t number :
       std::span(id.const_data_ptr<int64_t>(), id.numel())) {
    labels.emplace_back(number);
  }
  const TensorDict agents(
      {{"health", numbers({2}).to(at::kInt)}, {"view", numbers({2, 3})}},
      ReplacePrefix({2}, 0, batch_size));
  return {{{"id", id},
           {{"next", "wide"}, numbers({3, 2}).transpose(-1, -2)},
           {"hollow", numbers({0})},
           {"agents", agents},
           {"label", NonTensor::FromItems(labels, batch_size)}},
          batch_size};
}

TensorDict PickLaziness(const TensorDict& dense) {
  if (const int64_t dim = Pick(0, 4) - 1;
      dim >= 0 && dim < dense.batch_dims() && dense.batch_size()[dim] > 0) {
    std::vector<TensorDict> members = Unbind(dense, dim);
    for (TensorDict& member : members) member = PickLaziness(member);
    return LazyStack(members, dim);
  }
  TensorDict result = dense.Clone();
  for (const auto& [name, value] : dense.Entries()) {
    if (value.nested() != nullptr)
      result.Set(name, PickLaziness(*value.nested()));
  }
  return result;
}

at::Tensor PickTensor(at::IntArrayRef shape, at::ScalarType dtype) {
  const at::Tensor room = at::empty(ReplacePrefix({2}, 0, shape), dtype);
  Rng rng(Pick(0, 1000));
  std::generate_n(static_cast<uint8_t*>(room.data_ptr()), room.nbytes(), [&] {
    return rng.Bits32() & (dtype == at::kBool ? 1 : 255);
  });
  at::Tensor strided = room.select(-1, 1);
  if (Toss()) return strided;
  return Toss() && strided.numel() > 0 && strided.dim() > 0
             ? strided.narrow(0, 0, 1).expand(shape)
             : strided.contiguous();
}

TensorDict PickStorable() {
  TensorDict data = PickLevel(PickShape(0, 2), 0);
  std::vector<std::string> names = {"é", ""};
  names.resize(data.batch_dims());
  if (Toss()) data = WithNames(data, names);
  return Toss() ? data.To(at::kCPU) : data;
}

std::vector<at::indexing::TensorIndex> PickIndex(at::IntArrayRef batch_size) {
  std::vector<at::indexing::TensorIndex> index;
  const bool advanced = Toss();
  bool array_left = advanced;
  for (size_t dim = 0; dim < batch_size.size() && Pick(0, 5) > 0; ++dim) {
    const int64_t size = batch_size[dim];
    if (Pick(0, 5) == 5) index.emplace_back(at::indexing::None);
    const int64_t kind = Pick(0, 3);
    if (kind == 1 && !advanced && size > 0) {
      index.emplace_back(Pick(-size, size - 1));
    } else if (kind == 2 && std::exchange(array_left, false)) {
      index.emplace_back(
          at::arange(size).flip(0).slice(0, Pick(0, 1)).sub(Toss() ? size : 0));
    } else if (kind == 3 && std::exchange(array_left, false)) {
      const int64_t dims =
          Pick(1, static_cast<int64_t>(batch_size.size() - dim));
      index.emplace_back(PickTensor(batch_size.slice(dim, dims), at::kBool));
      dim += dims - 1;
    } else {
      index.emplace_back(
          at::indexing::Slice(Pick(-5, 2), Pick(0, 8) - 2, Pick(1, 2)));
    }
  }
  return index;
}

testing::AssertionResult Identical(const TensorDict& actual,
                                   const TensorDict& expected) {
  if (Same(actual, expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual << "\nis not\n" << expected;
}

}  // namespace tandem::test
