#include "tandem/replay/replay_buffer.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/memory.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/replay/footprint.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/replay/numbered_rows.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Drawn;
using test::Equal;
using test::Floats;
using test::Longs;
using test::Numbered;
using test::Rows;
using test::Shares;
using test::TestDevice;

testing::AssertionResult IsWhole(const TensorDict& sample) {
  return Equal(sample.Select({"number", "wide", "none", "next"}),
               Numbered(sample["number"]));
}

std::vector<Sampling> EveryWay() {
  return {UniformSampling(), SamplingWithoutReplacement(),
          PrioritizedSampling(), SliceSampling{.length = 3}};
}

TEST(ReplayBuffer, HoldsTheLastRowsInMemoryInFilesOrOnADevice) {
  const std::filesystem::path folder = test::NewFolder() / "rows";
  for (ReplayOptions options : std::vector<ReplayOptions>{
           {}, {.folder = folder}, {.device = TestDevice(1)}}) {
    options.capacity = 10;
    ReplayBuffer buffer(options);
    for (int64_t written = 4; written < 30; written += 4) {
      buffer.Extend(Reshape(Rows(written - 4, 4), {2, 2}));
      const int64_t size = std::min<int64_t>(written, 10);
      ASSERT_EQ(buffer.size(), size);
      const TensorDict sample = Drawn(buffer, 20'000);
      EXPECT_TRUE(IsWhole(sample));
      EXPECT_TRUE(Equal(sample["index"], sample["number"]));
      EXPECT_EQ(sample["wide"].device(), options.device.value_or(at::kCPU));
      EXPECT_TRUE(test::Near(
          Shares(sample, written).mul(size),
          at::arange(written).ge(written - size).to(at::kFloat), 0.1));
    }
  }
  EXPECT_TRUE(Equal(Load(folder).value()["number"],
                    Longs({20, 21, 22, 23, 24, 25, 26, 27, 18, 19})));
}

TEST(ReplayBuffer, KeepsCopiesWithoutGradients) {
  ReplayBuffer buffer({.capacity = 1});
  const Tensor value = Floats({1}).requires_grad_();
  buffer.Extend(TensorDict({{"x", value}}, {1}));
  value.detach().fill_(2);
  buffer.Sample(1)["x"].fill_(3);
  EXPECT_TRUE(Equal(buffer.Sample(1)["x"], Floats({1})));
  EXPECT_FALSE(buffer.Sample(1)["x"].requires_grad());
}

TEST(ReplayBuffer, FootprintCountsTheSamplerAndTheRowsInMemory) {
  const TensorDict rows({{"x", at::zeros({2, 3, 5})}}, {2, 3});
  const auto bytes = [&](ReplayOptions options) {
    options.capacity = 10;
    return internal::FootprintOf(options, rows);
  };
  EXPECT_EQ(bytes({}), 200);
  EXPECT_EQ(bytes({.folder = "rows"}), 0);
  EXPECT_EQ(bytes({.device = TestDevice(0)}), 0);
  EXPECT_EQ(bytes({.sampling = PrioritizedSampling()}), 380);
  EXPECT_EQ(bytes({.sampling = PrioritizedSampling(), .folder = "rows"}), 180);
}

TEST(ReplayBuffer, RefusesMoreOnceItsFramesShowThatItWillNotFit) {
  // Rows with one new frame each would take half of the memory. These have 8.
  constexpr int64_t kFrameBytes = 1 << 20;
  ReplayBuffer buffer(
      {.capacity = internal::PhysicalMemory() / kFrameBytes / 2});
  const Tensor frames = at::zeros({2, 17, 4, kFrameBytes}, at::kByte);
  frames.select(3, 0).copy_(at::arange(136).view({2, 17, 4}));
  const TensorDict rows({{"x", frames[0]}, {{"next", "x"}, frames[1]}}, {17});
  buffer.Extend(rows);
  EXPECT_ERROR("would take", buffer.Extend(rows));
  EXPECT_EQ(buffer.size(), 17);
}

TEST(ReplayBuffer, MisuseIsAnErrorThatChangesNothing) {
  EXPECT_ERROR("capacity must be from 1", ReplayBuffer({.capacity = 0}));
  EXPECT_ERROR("in a folder is on the CPU",
               ReplayBuffer({.device = TestDevice(0), .folder = "rows"}));
  EXPECT_ERROR("would take 953674316 MiB",
               ReplayBuffer({.capacity = 1'000'000'000})
                   .Reserve(TensorDict({{"x", at::zeros({1, 250'000})}}, {1})));
  ReplayBuffer buffer({.capacity = 5, .sampling = SliceSampling()});
  EXPECT_ERROR("empty replay buffer", buffer.Sample(1));
  EXPECT_ERROR("next/done", buffer.Extend(Rows(0, 2).Select({"wide"})));
  buffer.Extend(Rows(0, 2));
  EXPECT_ERROR("cannot write 6 rows at once", buffer.Extend(Rows(0, 6)));
  EXPECT_ERROR("\"wide\" is float32",
               buffer.Extend(Rows(0, 2).Set("wide", at::zeros({2, 3}))));
  EXPECT_ERROR("keeps only tensors",
               buffer.Extend(Rows(0, 2).Set(
                   "name", NonTensor::FromItems(
                               {NonTensor("a"), NonTensor("a")}, {2}))));
  EXPECT_ERROR("no PrioritizedSampling", buffer.SetBeta(1));
  EXPECT_ERROR("at least one row", buffer.Sample(0));
  EXPECT_EQ(buffer.written(), 2);
  EXPECT_TRUE(IsWhole(buffer.Sample(9)));
}

TEST(ReplayBuffer,
     ATransformActsOnTheWayInAndOutAndAPartialCastLeavesNoDevice) {
  const TensorDict data({{"a", Floats({1})}, {"c", Floats({2})}}, {1},
                        at::Device(at::kCPU));
  ReplayBuffer plain({.capacity = 2});
  plain.Extend(data);
  EXPECT_EQ(plain.device(), at::Device(at::kCPU));

  ReplayBuffer buffer({.capacity = 2,
                       .transform = std::make_shared<DeviceCastTransform>(
                           TestDevice(1), TestDevice(0),
                           TransformKeys{{"a"}, {"b"}, {"c"}, {"d"}})});
  buffer.Extend(data);
  EXPECT_FALSE(data.Contains("d"));
  EXPECT_FALSE(buffer.device());
  EXPECT_THAT(test::KeysIn(buffer.Save().GetNested("rows")),
              testing::ElementsAre("a", "c", "d"));
  const TensorDict sample = buffer.Sample(1);
  EXPECT_FALSE(sample.device());
  EXPECT_TRUE(sample["a"].is_cpu());
  EXPECT_EQ(sample["b"].device(), TestDevice(1));
  EXPECT_EQ(sample["d"].device(), TestDevice(0));
  EXPECT_TRUE(Equal(sample["d"], Floats({2})));
}

TEST(ReplayBuffer, AReaderNeverSeesHalfAWrite) {
  for (const Sampling& way : EveryWay()) {
    ReplayBuffer buffer({.capacity = 50, .sampling = way});
    buffer.Extend(Rows(0, 20));
    std::array<std::jthread, 4> threads;
    for (int64_t id = 0; id < 4; ++id) {
      threads[id] = std::jthread([&, id] {
        at::init_num_threads();
        for (int64_t i = 0; i < 100; ++i) {
          if (id < 2) buffer.Extend(Rows(20 * i, 20), {.first = id + 1});
          ASSERT_TRUE(IsWhole(Drawn(buffer, 16, i)));
        }
      });
    }
    threads = {};
    EXPECT_EQ(buffer.written(), 20 + 2 * 100 * 20);
  }
}

TEST(ReplayBuffer, GoesOnExactlyFromSavesThatHaveEachRowOnce) {
  for (const Sampling& way : EveryWay()) {
    SCOPED_TRACE(way.index());
    ReplayBuffer buffer({.capacity = 10, .sampling = way});
    std::vector<TensorDict> saves;
    for (int64_t first = 0; first < 16; first += 4) {
      buffer.Extend(Rows(first, 4));
      const Tensor drawn = Drawn(buffer, 3)["index"];
      if (std::holds_alternative<PrioritizedSampling>(way))
        buffer.UpdatePriorities(drawn, drawn.add(1));
      const std::filesystem::path folder = test::NewFolder();
      ASSERT_OK(Save(buffer.Save(first), folder));
      saves.push_back(Load(folder).value());
      EXPECT_EQ(saves.back().GetNested("rows").batch_size()[0], 4);
    }
    ReplayBuffer successor({.capacity = 10, .sampling = way});
    EXPECT_ERROR("lack the row with the index 6",
                 successor.Load({saves[2], saves[3]}));
    EXPECT_ERROR("another capacity",
                 ReplayBuffer({.capacity = 11, .sampling = way}).Load(saves));
    successor.Load({saves[1], saves[2], saves[3]});
    for (ReplayBuffer* each : {&buffer, &successor}) each->Extend(Rows(16, 2));
    EXPECT_TRUE(Equal(Drawn(successor, 50), Drawn(buffer, 50)));
  }
}

TEST(ReplayBuffer, RefusesEntriesThatASampleWouldHide) {
  ReplayBuffer uniform({.capacity = 4});
  ReplayBuffer prioritized({.capacity = 4, .sampling = PrioritizedSampling{}});
  const TensorDict weighed = Rows(0, 1).Set("weight", Floats({3}));
  EXPECT_ERROR(R"(cannot keep "index")",
               uniform.Extend(Rows(0, 1).Set("index", Longs({7}))));
  EXPECT_ERROR(R"(cannot keep "weight")", prioritized.Extend(weighed));
  uniform.Extend(weighed);
  EXPECT_TRUE(Equal(uniform.Rows(0, 1), weighed));
  EXPECT_ERROR("cannot read 2 rows", uniform.Rows(0, 2));
}

}  // namespace
}  // namespace tandem
