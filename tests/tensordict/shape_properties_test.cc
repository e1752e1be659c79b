// An operation on a container, lazy or not, equals that operation on each of
// its leaves.

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/property.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/tensordict/generators.h"

namespace tandem {
namespace {

using internal::ReplacePrefix;
using test::ForAll;
using test::Pick;
using test::PickContainer;
using test::PickLaziness;
using test::PickShape;
using test::Require;
using Shape = std::vector<int64_t>;
using OnKey = std::function<at::Tensor(const Key&)>;

void RequireLeaves(const TensorDict& result, const TensorDict& model,
                   const OnKey& expected) {
  const TensorDict dense = Densify(result);
  Require(test::KeysIn(dense) == test::KeysIn(model), "the keys differ");
  Require(dense.batch_size() == expected("id").sizes(),
          "the batch size is wrong");
  Require(dense.GetNested("agents").batch_size() ==
              expected({"agents", "health"}).sizes(),
          "the nested batch size is wrong");
  for (const auto& [key, leaf] : dense.Leaves())
    Require(test::Equal(leaf, expected(key)) << " in " << key);
  if (!model.Contains("label")) return;
  Shape labels;
  for (const NonTensor& item : dense.GetNonTensor("label").Items())
    labels.push_back(item.AsInteger());
  Require(
      test::Equal(test::Longs(labels).view(dense.GetNonTensor("label").shape()),
                  dense["id"])
      << " in the labels");
}

// A container, and a batch dim of it both as it is and as a caller might give
// it.
struct Case {
  Shape size = PickShape(1, 3);
  int64_t dims = std::ssize(size);
  TensorDict dense = PickContainer(size);
  TensorDict data = PickLaziness(dense);
  int64_t dim = Pick(0, dims - 1);
  int64_t given = test::Toss() ? dim : dim - dims;

  void Expect(
      const TensorDict& result,
      const std::function<at::Tensor(const at::Tensor&)>& on_leaf) const {
    RequireLeaves(result, dense,
                  [&](const Key& key) { return on_leaf(dense[key]); });
  }

  void Expect(const std::vector<TensorDict>& results,
              const std::function<std::vector<at::Tensor>(const at::Tensor&)>&
                  on_leaf) const {
    Require(results.size() == on_leaf(dense["id"]).size(),
            "the number of parts is wrong");
    for (size_t i = 0; i < results.size(); ++i) {
      Expect(results[i],
             [&](const at::Tensor& leaf) { return on_leaf(leaf)[i]; });
    }
  }
};

TEST(ShapeProperties, Reshaping) {
  ForAll([] {
    const Case c;
    const Shape reversed(c.size.rbegin(), c.size.rend());
    c.Expect(Reshape(c.data, reversed), [&](const at::Tensor& x) {
      return x.reshape(ReplacePrefix(x.sizes(), c.dims, reversed));
    });
    c.Expect(Flatten(c.data, c.given),
             [&](const at::Tensor& x) { return x.flatten(c.dim, c.dims - 1); });
    c.Expect(Unflatten(c.data, c.given, {1, c.size[c.dim]}),
             [&](const at::Tensor& x) {
               return x.unflatten(c.dim, {1, c.size[c.dim]});
             });
    c.Expect(Squeeze(c.data, c.given),
             [&](const at::Tensor& x) { return x.squeeze(c.dim); });
    c.Expect(Squeeze(c.data), [&](const at::Tensor& x) {
      return x.squeeze(internal::Ascending(c.dims));
    });
    c.Expect(Unsqueeze(c.data, c.given), [&](const at::Tensor& x) {
      return x.unsqueeze(c.given < 0 ? c.dim + 1 : c.dim);
    });
  });
}

TEST(ShapeProperties, ReorderingAndExpanding) {
  ForAll([] {
    const Case c;
    c.Expect(Transpose(c.data, 0, c.given),
             [&](const at::Tensor& x) { return x.transpose(0, c.dim); });
    c10::DimVector order = internal::Ascending(c.dims);
    std::ranges::rotate(order, order.begin() + 1);
    c.Expect(Permute(c.data, order),
             [&](const at::Tensor& x) { return x.movedim(0, c.dims - 1); });
    Shape wider = c.size;
    std::ranges::replace(wider, 1, 3);
    wider.insert(wider.begin(), 2);
    c.Expect(Expand(c.data, wider), [&](const at::Tensor& x) {
      return x.expand(ReplacePrefix(x.sizes(), c.dims, wider));
    });
  });
}

TEST(ShapeProperties, Splitting) {
  ForAll([] {
    const Case c;
    const int64_t n = Pick(1, 5);
    c.Expect(Split(c.data, n, c.given),
             [&](const at::Tensor& x) { return x.split(n, c.dim); });
    c.Expect(Chunk(c.data, n, c.given),
             [&](const at::Tensor& x) { return x.chunk(n, c.dim); });
    c.Expect(Unbind(c.data, c.given),
             [&](const at::Tensor& x) { return x.unbind(c.dim); });
  });
}

TEST(ShapeProperties, Joining) {
  ForAll([] {
    const Case c;
    const TensorDict other = PickContainer(c.size);
    const std::vector<TensorDict> parts = {c.data, PickLaziness(other)};
    const int64_t place = Pick(0, c.dims);
    const OnKey stacked = [&](const Key& key) {
      return at::stack({c.dense[key], other[key]}, place);
    };
    const OnKey joined = [&](const Key& key) {
      return at::cat({c.dense[key], other[key]}, c.dim);
    };
    RequireLeaves(Stack(parts, place), c.dense, stacked);
    RequireLeaves(LazyStack(parts, place), c.dense, stacked);
    RequireLeaves(Cat(parts, c.given), c.dense, joined);

    TensorDict out = PickLaziness(PickContainer(stacked("id").sizes()));
    StackInto(out, parts, place);
    RequireLeaves(out, c.dense, stacked);
    out = PickLaziness(PickContainer(joined("id").sizes()));
    CatInto(out, parts, c.given);
    RequireLeaves(out, c.dense, joined);
  });
}

TEST(ShapeProperties, ReadingAndWritingThroughAnIndex) {
  ForAll([] {
    Case c;
    const std::vector<at::indexing::TensorIndex> index =
        test::PickIndex(c.size);
    const TensorDict part = Index(c.data, index);
    const TensorDict source = PickContainer(part.batch_size());
    std::vector<at::indexing::TensorIndex> for_leaves = index;
    for_leaves.emplace_back(at::indexing::Ellipsis);
    c.Expect(part, [&](const at::Tensor& x) { return x.index(for_leaves); });
    SetIndex(c.data, index, PickLaziness(source));
    RequireLeaves(c.data, c.dense, [&](const Key& key) {
      return c.dense[key].clone().index_put_(for_leaves, source[key]);
    });
  });
}

TEST(ShapeProperties, Gathering) {
  ForAll([] {
    const Case c;
    Shape size = c.size;
    size[c.dim] = c.size[c.dim] == 0 ? 0 : Pick(0, 3);
    const at::Tensor index =
        test::PickTensor(size, at::kLong)
            .remainder(std::max<int64_t>(1, c.size[c.dim]));
    c.Expect(Gather(c.data, c.given, index), [&](const at::Tensor& x) {
      return x.take_along_dim(
          index.reshape(ReplacePrefix(Shape(x.dim(), 1), c.dims, size)), c.dim);
    });
  });
}

TEST(ShapeProperties, ChoosingFillingAndPadding) {
  ForAll([] {
    Case c;
    const TensorDict other = PickContainer(c.size);
    const at::Tensor mask = test::PickTensor(
        at::IntArrayRef(c.size).slice(0, c.dim + 1), at::kBool);
    const auto aligned = [&](const at::Tensor& x) {
      return mask.reshape(
          ReplacePrefix(Shape(x.dim(), 1), mask.dim(), mask.sizes()));
    };
    RequireLeaves(
        Where(mask, c.data, PickLaziness(other)), c.dense, [&](const Key& key) {
          return at::where(aligned(other[key]), c.dense[key], other[key]);
        });

    c.dense.Erase("label");
    c.data.Erase("label");
    c.Expect(MaskedFill(c.data, mask, -1), [&](const at::Tensor& x) {
      return x.masked_fill(aligned(x), -1);
    });
    Shape amounts(2 * c.dim);
    amounts.insert(amounts.end(), {1, 2});
    c.Expect(Pad(c.data, amounts, 7), [&](const at::Tensor& x) {
      Shape one = x.sizes().vec();
      one[c.dim] = 1;
      const at::Tensor filler = at::full(one, 7, x.options());
      return at::cat({filler, x, filler, filler}, c.dim);
    });
  });
}

}  // namespace
}  // namespace tandem
