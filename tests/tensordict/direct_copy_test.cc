#include "tandem/tensordict/layout/direct_copy.h"

#include <ATen/ops/_neg_view.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using test::Counting;
using test::Equal;

// With each size of row that has code of its own, and others.
std::vector<at::Tensor> Samples(int64_t first, int64_t second) {
  std::vector<at::Tensor> samples = {
      Counting({first, second}).remainder(251).to(at::kByte),
      Counting({first, second, 2, 3})};
  for (int64_t width = 1; width <= 5; ++width)
    samples.push_back(Counting({first, second, width}));
  return samples;
}

TEST(DirectRows, IsIndexSelect) {
  std::vector<int64_t> rows;
  for (int64_t count = 0; count < 60; ++count) {
    for (const at::Tensor& tensor : Samples(50, 1)) {
      ASSERT_TRUE(Equal(DirectRows(tensor, rows),
                        tensor.index_select(0, test::Longs(rows))));
    }
    rows.push_back(count * 7 % 50);
  }
}

TEST(CopyOut, PutsSwappedDimsInOrder) {
  for (const int64_t first : {1, 7, 8, 19}) {
    for (const int64_t second : {1, 2, 64, 131}) {
      for (const at::Tensor& tensor : Samples(first + 1, second)) {
        const at::Tensor swapped = tensor.narrow(0, 1, first).transpose(0, 1);
        const at::Tensor copy = at::zeros(swapped.sizes(), swapped.options());
        auto* start = static_cast<char*>(copy.data_ptr());
        ASSERT_TRUE(SuitsCopyOut(swapped));
        EXPECT_EQ(CopyOut(swapped, start), start + copy.nbytes());
        ASSERT_TRUE(Equal(copy, swapped));
      }
    }
  }
}

TEST(CopyInto, IsCopyForEveryLayout) {
  const at::Tensor all = Counting({6, 6, 6});
  for (const at::Tensor& from :
       {all, all.transpose(0, 1), all.transpose(1, 2), all.transpose(0, 2),
        all.select(0, 1), all.to(at::kDouble),
        all.narrow(1, 2, 1).expand({6, 6, 6}),
        Counting({6, 7, 6}).narrow(1, 1, 6).transpose(0, 1),
        at::_neg_view(all)}) {
    for (const at::Tensor& to :
         {at::zeros({6, 6, 6}), at::zeros({6, 6, 6}).transpose(0, 1)}) {
      const int64_t version = to._version();
      CopyInto(to, from);
      EXPECT_TRUE(Equal(to, at::zeros({6, 6, 6}).copy_(from)));
      EXPECT_GT(to._version(), version);
    }
  }
}

TEST(CopyInto, IsSeenByAutogradWhereItMustBe) {
  const at::Tensor source = at::ones({3}).requires_grad_();
  const at::Tensor target = at::zeros({3});
  CopyInto(target, source);
  EXPECT_TRUE(target.requires_grad());
  CopyInto(target, at::ones({3}));
  target.sum().backward();
  EXPECT_TRUE(Equal(source.grad(), at::zeros({3})));
}

}  // namespace
}  // namespace tandem::internal
