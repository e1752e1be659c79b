// Runs the examples, and checks what they print.

#include <filesystem>
#include <stdexcept>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/process.h"

namespace tandem {
namespace {

std::string Output(const std::string& name) {
  test::Process example({std::filesystem::absolute("examples/" + name)},
                        test::NewFolder());
  EXPECT_EQ(example.Wait(), 0) << example.Stderr();
  // Such as a warning that an operator is mapped by a slow loop.
  EXPECT_THAT(example.Stderr(), testing::Not(testing::HasSubstr("Warning")));
  return example.Stdout();
}

double Figure(const std::string& output, const std::string& label) {
  const size_t found = output.find(label + ": ");
  if (found == std::string::npos)
    throw std::runtime_error("no " + label + " in " + output);
  return std::stod(output.substr(found + label.size() + 2));
}

TEST(Examples, AnEnsembleAgreesOnlyWhereItHasData) {
  const std::string output = Output("ensemble");
  EXPECT_LT(Figure(output, "error"), 0.05);
  EXPECT_GT(Figure(output, "spread far from it"),
            5 * Figure(output, "spread near the data"));
}

TEST(Examples, PerSampleGradientsFindTheOutlier) {
  const std::string output = Output("per_sample_gradients");
  EXPECT_EQ(Figure(output, "longest gradient"), 17);
  EXPECT_LT(Figure(output, "difference from backward"), 1e-5);
}

TEST(Examples, ARecurrentPolicyLearnsToRecall) {
  const std::string output = Output("recurrent_policy");
  EXPECT_NEAR(Figure(output, "recalled at first"), 0.5, 0.1);
  EXPECT_EQ(Figure(output, "recalled in the end"), 1);
}

TEST(Examples, ALoopOfOnesOwnDropsFewerPoles) {
  const std::string output = Output("own_loop");
  EXPECT_LT(Figure(output, "round 19"), Figure(output, "round 0") / 2);
}

}  // namespace
}  // namespace tandem
