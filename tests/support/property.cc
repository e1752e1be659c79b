#include "tandem/tests/support/property.h"

#include <cstdint>
#include <functional>
#include <vector>

#include "gtest/gtest.h"
#include "rapidcheck.h"

namespace tandem::test {

void ForAll(const std::function<void()>& property) {
  EXPECT_TRUE(rc::check([&] { property(); }));
}

void Require(const testing::AssertionResult& result) {
  if (!result) RC_FAIL(result.message());
}

void Require(bool condition, const char* what) {
  if (!condition) RC_FAIL(what);
}

int64_t Pick(int64_t low, int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

std::vector<int64_t> PickShape(int64_t least_dims, int64_t most_dims,
                               int64_t least_size) {
  std::vector<int64_t> shape(Pick(least_dims, most_dims));
  // Mostly with elements.
  for (int64_t& size : shape) size = Pick(0, 5) == 5 ? least_size : Pick(1, 4);
  return shape;
}

}  // namespace tandem::test
