#include "tandem/trainers/checkpoint/weights_digest.h"

#include "gtest/gtest.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

TEST(WeightsDigest, HashesRowMajorBytesInTheOrderOfTheKeys) {
  // The standard SHA-256 of "abc".
  const TensorDict weights(
      {{"z", test::Longs({'c'}).to(at::kByte)},
       {{"a", "b"},
        test::Longs({'a', 0, 'b'}).to(at::kByte).slice(0, 0, 3, 2)}},
      {});
  EXPECT_EQ(WeightsSha256(weights),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace tandem::internal
