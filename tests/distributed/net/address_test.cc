#include "tandem/distributed/net/address.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"

namespace tandem::internal {
namespace {

using test::Failed;
constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

TEST(Address, PrintsAsItWasParsed) {
  for (const char* text :
       {"127.0.0.1:0", "node-7.example:65535", "[::1]:5000"}) {
    const absl::StatusOr<Address> address = Address::Parse(text);
    ASSERT_OK(address);
    EXPECT_EQ(address->ToString(), text);
  }
  EXPECT_EQ(Address::Parse("[::1]:5000").value_or(Address()).host, "::1");
}

TEST(Address, RefusesWhatIsNoHostAndPort) {
  for (const char* text : {"", "5000", "host", "host:", ":5000", "host:65536",
                           "host:-1", "host:http", "::1:5000", "[]:1"}) {
    EXPECT_TRUE(Failed(Address::Parse(text), kInvalid, "is not HOST:PORT"))
        << text;
  }
}

TEST(Address, IsLoopbackOnlyIfNoResolverCouldSayOtherwise) {
  for (const char* text : {"127.8.9.10:1", "[::1]:1", "LocalHost:1"})
    EXPECT_TRUE(Address::Parse(text).value().IsLoopback()) << text;
  for (const char* text :
       {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "127.0.0.1.example:1"}) {
    EXPECT_FALSE(Address::Parse(text).value().IsLoopback()) << text;
  }
}

TEST(Address, OfAnInterface) {
  EXPECT_EQ(AddressOfInterface("lo").value(), "127.0.0.1");
  EXPECT_TRUE(Failed(AddressOfInterface("absent0"), kInvalid,
                     R"(no network interface "absent0")"));
}

}  // namespace
}  // namespace tandem::internal
