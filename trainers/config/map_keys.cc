#include "tandem/trainers/config/map_keys.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/peek.h"

namespace tandem::internal {
namespace {

constexpr std::string_view kEnvArgs = "env.args.";
constexpr const char* kDicts = "env.python.dicts";
constexpr const char* kTypedKeys = "env.python.typed_keys";

// As the config has it, or else empty.
Args::Entry ListNamed(const Args& config, const std::string& name) {
  for (const Args::Entry& entry : config.Given()) {
    if (entry.name == name) return entry;
  }
  return {.name = name, .place = kNewDefault};
}

}  // namespace

bool MapKeys::LooksTyped(std::string_view key) {
  return ParseNumber(key) || absl::EqualsIgnoreCase(key, "true") ||
         absl::EqualsIgnoreCase(key, "false");
}

void MapKeys::AddEmptyMap(std::string_view map) {
  if (absl::ConsumePrefix(&map, kEnvArgs)) dicts_.emplace(map);
}

void MapKeys::AddKey(std::string_view map, std::string_view key, bool quoted) {
  if (!LooksTyped(key) || !absl::ConsumePrefix(&map, kEnvArgs)) return;
  dicts_.emplace(map);
  if (!quoted) typed_keys_.insert(absl::StrCat(map, ".", key));
}

void MapKeys::AddDotted(std::string_view name, const Args& config) {
  const auto map_of = [](std::string_view path) {
    return path.substr(0, path.rfind('.'));
  };
  const auto is_beside = [&](const std::string& key) {
    return absl::StrCat(kEnvArgs, map_of(key)) == map_of(name);
  };
  if (std::ranges::any_of(typed_keys_, is_beside) ||
      std::ranges::any_of(ListNamed(config, kTypedKeys).items, is_beside)) {
    AddKey(map_of(name), name.substr(name.rfind('.') + 1), /*quoted=*/false);
  }
}

void MapKeys::Replace(std::string_view name, Args config) {
  const std::string start = absl::StrCat(name, ".");
  const auto is_inside = [&](const std::string& path) {
    return absl::StrCat(kEnvArgs, path).starts_with(start);
  };
  for (auto [list, own] :
       {std::pair(kDicts, &dicts_), {kTypedKeys, &typed_keys_}}) {
    // The value's own key stays what it was, but the value is no map any more.
    const auto goes = [&](const std::string& path) {
      return is_inside(own == &dicts_ ? path + "." : path);
    };
    std::erase_if(*own, goes);
    if (Args::Entry listed = ListNamed(config, list);
        std::erase_if(listed.items, goes) > 0) {
      config.Set(std::move(listed));
    }
  }
}

void MapKeys::WriteTo(Args config) const {
  if (!NamesPythonEnv(config)) return;
  for (auto [list, all] :
       {std::pair(kDicts, dicts_), {kTypedKeys, typed_keys_}}) {
    if (all.empty()) continue;
    Args::Entry listed = ListNamed(config, list);
    all.insert(listed.items.begin(), listed.items.end());
    listed.items.assign(all.begin(), all.end());
    listed.is_list = true;
    config.Set(std::move(listed));
  }
}

}  // namespace tandem::internal
