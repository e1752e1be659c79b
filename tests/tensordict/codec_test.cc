#include "tandem/tensordict/encoding/codec.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using test::Counting;
using test::Equal;

std::string Encoded(const TensorDict& data) {
  ByteWriter out;
  Encode(data, out);
  return std::move(out).Finish();
}

TensorDict Decoded(std::string_view bytes) {
  ByteReader in(bytes);
  TensorDict data = Decode(in);
  in.ExpectEnd();
  return data;
}

TensorDict Varied() {
  TensorDict data({{"strided", Counting({3, 2}).t()},
                   {"expanded", Counting({1}).expand({2, 5})},
                   {"empty", Counting({2, 0})},
                   {{"a/b", "é"}, Counting({2})},
                   {"hollow", TensorDict({2, 7})}},
                  {2});
  for (const at::ScalarType dtype :
       {at::kBool, at::kByte, at::kChar, at::kShort, at::kInt, at::kLong,
        at::kHalf, at::kBFloat16, at::kDouble, at::kComplexFloat}) {
    data.Set(c10::toString(dtype), Counting({2, 3}).to(dtype));
  }
  return data;
}

TEST(Codec, KeepsEverythingAndAlignsIt) {
  const TensorDict copy = Decoded(Encoded(Varied()));
  EXPECT_TRUE(Equal(copy, Varied()));
  EXPECT_EQ(c10::str(copy), c10::str(Varied()));
  for (const auto& [key, tensor] : copy.Leaves()) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data_ptr()) % kAlignment, 0)
        << key;
  }
}

TEST(Codec, BringsOtherDevicesToTheCpu) {
  const TensorDict copy = Decoded(Encoded(Varied().To(test::TestDevice(1))));
  EXPECT_EQ(copy.device(), at::Device(at::kCPU));
  EXPECT_TRUE(Equal(copy, Varied()));
}

TEST(Codec, HasTheDocumentedLayout) {
  const std::string bytes = Encoded({{{"x", test::Floats({1})}}, {1}});
  // Dtype and shape.
  const std::string head =
      "54444354"
      "0100"  // Magic and version.
      "01"
      "0100000000000000"
      "00"
      "01000000"  // Batch size, device, entries.
      "0100000000000000"
      "78"  // The name.
      "08"
      "01"
      "0100000000000000";
  EXPECT_EQ(absl::BytesToHexString(bytes),
            head + std::string(2 * kAlignment - head.size(), '0') + "0000803f");
}

TEST(Codec, RefusesAnotherVersion) {
  std::string bytes = Encoded(Varied());
  bytes[4] = 2;
  EXPECT_ERROR("encoded in version 2", Decoded(bytes));
}

TEST(Codec, RefusesEveryTruncation) {
  const std::string bytes = Encoded(Varied());
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_ERROR("cut short", Decoded(bytes.substr(0, size)));
}

TEST(Codec, DamagedBytesThrowOrGiveNoMoreThanTheyHold) {
  const std::string bytes = Encoded(Varied());
  Rng rng(0);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string damaged = bytes;
    damaged[rng.Integer(0, std::ssize(bytes) - 1)] =
        static_cast<char>(rng.Bits32());
    try {
      EXPECT_LE(DataBytes(Decoded(damaged)), std::ssize(bytes));
    } catch (const std::exception&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

TEST(Codec, LimitsNesting) {
  TensorDict data;
  for (int level = 1; level < 32; ++level) data = TensorDict().Set("in", data);
  EXPECT_NO_THROW(Decoded(Encoded(data)));
  EXPECT_ERROR("at most 32 levels", Encoded(TensorDict().Set("in", data)));

  ByteWriter deep;
  deep.WriteRaw(Encoded({}).substr(0, 6));
  for (int level = 0; level < 100'000; ++level) {
    deep.Write<uint16_t>(0);  // No batch dims, and no device.
    deep.Write<uint32_t>(1);
    deep.WriteString("in");
    deep.Write<uint8_t>(255);
  }
  EXPECT_ERROR("at most 32 levels", Decoded(deep.written()));
}

}  // namespace
}  // namespace tandem::internal
