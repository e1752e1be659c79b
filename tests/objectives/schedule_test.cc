#include "tandem/objectives/schedule.h"

#include "gtest/gtest.h"

namespace tandem {
namespace {

TEST(Schedule, GoesFromStartToEndAndStays) {
  Schedule schedule = {.start = 3, .horizon = 300, .end = 1};
  EXPECT_EQ(schedule.At(1000), 3);
  for (const Decay decay : {Decay::kLinear, Decay::kCosine}) {
    schedule.decay = decay;
    EXPECT_EQ(schedule.At(0), 3);
    EXPECT_DOUBLE_EQ(schedule.At(100), decay == Decay::kLinear ? 7.0 / 3 : 2.5);
    EXPECT_EQ(schedule.At(300), 1);
    EXPECT_EQ(schedule.At(1000), 1);
  }
}

}  // namespace
}  // namespace tandem
