#include "tandem/cli/inspect.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "tandem/base/text.h"
#include "tandem/cli/statistics.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

using Json = nlohmann::ordered_json;
using Path = std::vector<std::string>;
using Listing = std::vector<std::pair<Path, TensorDict::Value>>;

// A lazy stack's members go under their positions, as they do on disk.
void List(const TensorDict& data, const Path& outer, Listing& listing) {
  std::vector<TensorDict::Entry> entries;
  if (!data.is_lazy()) entries = data.Entries();
  for (const TensorDict& member : data.members())
    entries.push_back({std::to_string(entries.size()), member});
  for (const auto& [name, value] : entries) {
    Path path = outer;
    path.push_back(name);
    if (value.nested() != nullptr) {
      List(*value.nested(), path, listing);
    } else {
      listing.emplace_back(std::move(path), value);
    }
  }
}

Listing Listed(const TensorDict& data) {
  Listing listing;
  List(data, {}, listing);
  return listing;
}

std::string Shown(const Number& number) {
  if (const auto* real = std::get_if<double>(&number))
    return absl::StrFormat("%.6g", *real);
  return std::visit([](auto whole) { return absl::StrCat(whole); }, number);
}

Json AsJson(const Number& number) {
  return std::visit([](auto value) { return Json(value); }, number);
}

}  // namespace

std::string DescribeAsTable(const TensorDict& data) {
  std::vector<std::vector<std::string>> rows = {
      {"key", "shape", "dtype", "min", "max", "mean"}};
  std::string non_tensors;
  for (const auto& [path, value] : Listed(data)) {
    const std::string key = Printable(absl::StrJoin(path, "/"));
    if (const at::Tensor* tensor = value.tensor()) {
      const std::optional<Statistics> found = StatisticsOf(*tensor);
      rows.push_back(
          {key, c10::str(value.shape()), DtypeName(tensor->scalar_type()),
           found ? Shown(found->min) : "-", found ? Shown(found->max) : "-",
           found ? Shown(found->mean) : "-"});
    } else {
      non_tensors += c10::str(key, ": ", *value.non_tensor(), "\n");
    }
  }
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table = c10::str("batch size ", data.batch_size(), "\n");
  for (const auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      absl::StrAppend(&table, row[i],
                      std::string(widths[i] + 2 - row[i].size(), ' '));
    }
    absl::StrAppend(&table, row.back(), "\n");
  }
  return table + non_tensors;
}

std::string DescribeAsJson(const TensorDict& data) {
  Json leaves = Json::array();
  Json non_tensors = Json::array();
  for (const auto& [path, value] : Listed(data)) {
    Json entry = {{"key", path}, {"shape", value.shape().vec()}};
    if (const at::Tensor* tensor = value.tensor()) {
      const std::optional<Statistics> found = StatisticsOf(*tensor);
      entry["dtype"] = DtypeName(tensor->scalar_type());
      entry["min"] = found ? AsJson(found->min) : Json();
      entry["max"] = found ? AsJson(found->max) : Json();
      entry["mean"] = found ? Json(found->mean) : Json();
      leaves.push_back(std::move(entry));
    } else {
      if (value.non_tensor()->IsUniform())
        entry["value"] = Json::parse(value.non_tensor()->AsJson());
      non_tensors.push_back(std::move(entry));
    }
  }
  return Json{{"batch_size", data.batch_size().vec()},
              {"leaves", leaves},
              {"non_tensors", non_tensors}}
             .dump() +
         "\n";
}

}  // namespace tandem::internal
