// The C++ side of the tests against Python:
//
//   bridge sample OUT         saves a container made here
//   bridge copy IN OUT        loads and saves again
//   bridge operate IN FOLDER  saves the result of each operation below
//   bridge index CASES        reads and writes through indices given as JSON
//
// An OUT that ends in ".td" is a single file.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "nlohmann/json.hpp"
#include "tandem/base/status.h"
#include "tandem/tensordict/arithmetic.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/reductions.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

namespace fs = std::filesystem;
using at::indexing::Ellipsis;
using at::indexing::None;
using at::indexing::Slice;
using at::indexing::TensorIndex;
using nlohmann::json;
using test::Counting;
using test::Longs;

absl::Status Store(const TensorDict& data, const fs::path& path) {
  return path.extension() == ".td" ? SaveConsolidated(data, path)
                                   : Save(data, path);
}

TensorDict Sample() {
  const TensorDict team =
      LazyStack({TensorDict({{"view", Counting({2, 1})}}, {2}),
                 TensorDict({{"view", Counting({2, 3})}}, {2})},
                1);
  TensorDict data(
      {{"a b", Counting({3, 2}).t()},
       {{"next level", "é"}, Counting({2})},
       {"team", team},
       {"task", NonTensor("lift")},
       {"tag", NonTensor::FromItems({NonTensor(1.5), NonTensor("x")}, {2})}},
      {2});
  for (const char* dtype : {"bool", "uint8", "int8", "int16", "int32", "int64",
                            "uint16", "uint32", "uint64", "float16", "bfloat16",
                            "float32", "float64", "complex64", "complex128"}) {
    data.Set(dtype, Counting({2, 3}).to(internal::DtypeNamed(dtype)));
  }
  return WithNames(data, {"env"});
}

// On a container of batch size [3, 1, 4].
absl::Status Operate(const TensorDict& data, const fs::path& folder) {
  const at::Tensor mask = test::Bools({1, 0, 1});
  const std::map<std::string, TensorDict> results = {
      {"index", Index(data, {0, Ellipsis, None, Slice(1, None, 2)})},
      {"mask", Index(data, {mask})},
      {"reshape", Reshape(data, {2, -1})},
      {"flatten", Flatten(data, 0, 1)},
      {"unflatten", Unflatten(data, 2, {2, 2})},
      {"permute", Permute(data, {2, 0, 1})},
      {"transpose", Transpose(data, 0, -1)},
      {"squeeze", Squeeze(data)},
      {"unsqueeze", Unsqueeze(data, -1)},
      {"expand", Expand(data, {2, 3, 5, 4})},
      {"split", Split(data, 3, -1).back()},
      {"chunk", Chunk(data, 2).back()},
      {"unbind", Unbind(data, 2)[1]},
      {"stack", Stack({data, data * 2}, 1)},
      {"cat", Cat({data, data + 1}, -1)},
      {"gather", Gather(data, 0, Longs({2, 0, 1, 1}).view({1, 1, 4}))},
      {"pad", Pad(data, {1, 0, 0, 2}, 7)},
      {"where", Where(mask, data, -data)},
      {"masked_fill",
       MaskedFill(data, mask.view({3, 1, 1}).expand({3, 1, 4}), 9)},
      {"flatten_keys", FlattenKeys(data)},
      {"arithmetic", (1 - data) * data / 2},
      {"weighted", data * Counting({4})},
      {"centred", Mean(data, 0) - data},
      {"greater", data > 5},
      {"sum", Sum(data)},
      {"mean", Mean(data, {-1, true})},
      {"std", Std(data, 0)},
      {"features", Sum(data, Over::Features())}};
  for (const auto& [name, result] : results)
    TANDEM_RETURN_IF_ERROR(SaveConsolidated(result, folder / name));
  return absl::OkStatus();
}

TensorIndex ItemOf(const json& item) {
  if (item.is_null()) return None;
  if (item.is_string()) return Ellipsis;
  if (item.is_boolean()) return item.get<bool>();
  if (item.is_number()) return item.get<int64_t>();
  if (item.is_object()) {
    return Longs(item["values"])
        .view(item["shape"].get<std::vector<int64_t>>())
        .to(item["mask"] ? at::kBool : at::kLong);
  }
  const auto end = [&](int i) {
    return item[i].is_null()
               ? std::nullopt
               : std::optional<c10::SymInt>(item[i].get<int64_t>());
  };
  return Slice(end(0), end(1), end(2));
}

json Listed(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.contiguous();
  return std::vector<float>(flat.const_data_ptr<float>(),
                            flat.const_data_ptr<float>() + flat.numel());
}

// The tensor "x" counts from 0, with a last dim of 2. What is written is what
// was read, negated.
json Indexed(const json& given) {
  const auto size = given["shape"].get<std::vector<int64_t>>();
  TensorDict data({{"x", Counting(internal::ReplacePrefix({2}, 0, size))}},
                  size);
  std::vector<TensorIndex> index;
  for (const json& item : given["index"]) index.push_back(ItemOf(item));
  try {
    const TensorDict part = Index(data, index).Clone();
    SetIndex(data, index, -part);
    return {{"shape", part.batch_size().vec()},
            {"read", Listed(part["x"])},
            {"written", Listed(data["x"])}};
  } catch (const c10::IndexError&) {
    return "IndexError";
  }
}

absl::Status Run(const std::vector<std::string>& words) {
  if (words.at(1) == "sample") return Store(Sample(), words.at(2));
  if (words.at(1) == "index") {
    for (const json& given : json::parse(std::ifstream(words.at(2))))
      std::cout << Indexed(given) << '\n';
    return absl::OkStatus();
  }
  TANDEM_ASSIGN_OR_RETURN(const TensorDict data, Load(words.at(2)));
  return words.at(1) == "copy" ? Store(data, words.at(3))
                               : Operate(data, words.at(3));
}

}  // namespace
}  // namespace tandem

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
int main(int argc, char** argv) {
  const absl::Status status = tandem::internal::Catching(
      [&] { return tandem::Run({argv, argv + argc}); });
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
