#include "tandem/trainers/config/config_match.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/args.h"
#include "tandem/tests/support/expect.h"

namespace tandem::internal {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// As a run leaves it: with every key read.
Args Read(const Args& config) {
  for (const Args::Entry& entry : config.Given()) config.MarkRead(entry);
  return config;
}

TEST(CheckContinues, TakesTheDefaultOfAKeyThatIsNewerThanTheCheckpoint) {
  const Args config = Read({{"seed", "1"}});
  config.Get("ppo.novelty", 3);
  config.Get("env.args.novelty", 3);
  EXPECT_THAT(CheckContinues(config, {{"seed", "1"}}), IsEmpty());
}

TEST(CheckContinues, OnlyWarnsIfSuchAKeyIsSpeltOut) {
  EXPECT_THAT(
      CheckContinues(Read({{"seed", "1"}, {"ppo.novelty", "3"}}),
                     {{"seed", "1"}}),
      ElementsAre(R"(ppo.novelty is "3", and is newer than the checkpoint)"));
}

TEST(CheckContinues, RefusesWhatTheRunCouldHaveHad) {
  Args saved;
  saved.SetIntegers("model.hidden", {});
  for (const char* name :
       {"model.hidden", "env.args.gravity", "env.transforms.0.id"}) {
    EXPECT_ERROR("was not set at the checkpoint; a resumed run must keep it",
                 CheckContinues(Read({{name, "3"}}), saved));
  }
}

}  // namespace
}  // namespace tandem::internal
