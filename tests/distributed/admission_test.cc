#include "tandem/distributed/learner/admission.h"

#include "absl/status/status.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"

namespace tandem {
namespace {

TEST(Admission, SaysWhereEachLearnerOfAMachineIsToBeDialled) {
  const auto advertised = [](const ActorOptions& options) {
    return internal::Admission(options, /*local_rank=*/3).advertised().host;
  };
  EXPECT_EQ(
      internal::Admission({.listen = "localhost:5000"}, 3).local().ToString(),
      "127.0.0.1:5003");
  EXPECT_EQ(internal::Admission({}, 3).local().port, 0);
  EXPECT_EQ(advertised({.listen = "0.0.0.0:0", .insecure = true}),
            internal::HostName());
  EXPECT_EQ(advertised({.advertise = "[2001:db8::1]"}), "2001:db8::1");
  EXPECT_ERROR("without a port", advertised({.advertise = "node:1"}));
  EXPECT_ERROR("no port 65534 plus 3", advertised({.listen = "[::1]:65534"}));
}

}  // namespace
}  // namespace tandem
