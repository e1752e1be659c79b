#include "tandem/trainers/config/config_file.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tandem/base/files/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/map_keys.h"
#include "yaml-cpp/depthguard.h"
#include "yaml-cpp/yaml.h"

namespace tandem::internal {
namespace {

constexpr size_t kMaxFileBytes = size_t{1} << 20;
constexpr int kMaxDepth = 16;
// These two count what aliases expand to, so that a small file cannot stand for
// a huge one.
constexpr int kMaxValues = 10'000;
constexpr size_t kMaxExpandedBytes = 4 * kMaxFileBytes;

[[noreturn]] void Fail(std::string_view place, std::string_view message) {
  throw ArgError(absl::StrCat(Printable(place), ": ", message));
}

std::string ReadFile(const std::string& path) {
  absl::StatusOr<std::string> read = ReadAtMost(path, kMaxFileBytes + 1);
  if (!read.ok()) {
    Fail(path,
         absl::StrCat("cannot read the config: ", read.status().message()));
  }
  std::string text = *std::move(read);
  if (text.size() > kMaxFileBytes)
    Fail(path, "a config may have at most 1 MiB");
  // yaml-cpp does not take a lone carriage return for a line's end.
  if (!absl::StrContains(text, '\n')) std::ranges::replace(text, '\r', '\n');
  return text;
}

// An environment's options may be any YAML. Other lists hold plain values, or
// maps beside them.
bool IsEnvArg(std::string_view name) { return name.starts_with("env.args."); }

bool IsListOfSections(std::string_view name, const YAML::Node& value) {
  for (size_t i = 0; value.IsSequence() && i < value.size(); ++i) {
    if (IsEnvArg(name) ? !value[i].IsScalar() : value[i].IsMap()) return true;
  }
  return false;
}

// Turns one YAML text into entries with dotted names.
class Flattener {
 public:
  // A file's entries have lines. Any others replace those that `args` has.
  Flattener(std::string source, bool is_file, Args& args, MapKeys& map_keys)
      : source_(std::move(source)),
        is_file_(is_file),
        args_(args),
        map_keys_(map_keys) {}

  // Takes `text` as the value of `name`, or as a whole config if that is empty.
  void Add(const std::string& text, const std::string& name) {
    std::vector<YAML::Node> documents = Parse(text);
    std::erase_if(documents,
                  [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.empty()) Fail(source_, "the config is empty");
    if (documents.size() > 1) {
      Fail(Place(documents[1].Mark()),
           "a config is one YAML document, and here a second begins");
    }
    if (name.empty() && !documents[0].IsMap()) {
      Fail(Place(documents[0].Mark()),
           "expected lines of the form \"key: value\"");
    }
    AddValue(name, Place(documents[0].Mark()), documents[0], 0);
  }

 private:
  std::string Place(const YAML::Mark& mark) const {
    return !is_file_ || mark.is_null()
               ? source_
               : absl::StrCat(source_, ":", mark.line + 1);
  }

  std::vector<YAML::Node> Parse(const std::string& text) const {
    try {
      return YAML::LoadAll(text);
    } catch (const YAML::DeepRecursion& error) {
      Fail(Place(error.mark),
           absl::StrCat("a config may have at most ", kMaxDepth, " levels"));
    } catch (const YAML::Exception& error) {
      Fail(Place(error.mark),
           absl::StrCat("invalid YAML: ", Printable(error.msg)));
    }
  }

  static void CheckDepth(const std::string& place, int depth) {
    if (depth <= kMaxDepth) return;
    Fail(place,
         absl::StrCat("a config may have at most ", kMaxDepth, " levels"));
  }

  void Count(const std::string& place, std::string_view text) {
    bytes_ += text.size();
    if (++values_ > kMaxValues) {
      Fail(place, absl::StrCat("a config may have at most ", kMaxValues,
                               " keys and list items"));
    }
    if (bytes_ > kMaxExpandedBytes)
      Fail(place, "the config's aliases expand to more than 4 MiB");
  }

  void AddValue(const std::string& name, const std::string& place,
                const YAML::Node& value, int depth) {
    Count(place, name);
    if (value.IsMap()) {
      AddMap(name, place, value, depth + 1);
      return;
    }
    // Nothing of a longer list may stay behind.
    if (!is_file_ && value.IsSequence()) {
      args_.Erase(name);
      map_keys_.Replace(name, args_);
    }
    // They are named 0, 1 and so on.
    if (IsListOfSections(name, value)) {
      CheckDepth(place, depth + 1);
      for (size_t i = 0; i < value.size(); ++i) {
        if (value[i].IsSequence() && !IsEnvArg(name)) {
          Fail(place,
               absl::StrCat("the list ", Quoted(name), " cannot hold a list"));
        }
        AddValue(absl::StrCat(name, ".", i), Place(value[i].Mark()), value[i],
                 depth + 1);
      }
      return;
    }
    Args::Entry entry = {
        .name = name, .is_list = value.IsSequence(), .place = place};
    if (value.IsScalar()) {
      entry.items.push_back(value.Scalar());
      bytes_ += value.Scalar().size();
    }
    for (size_t i = 0; value.IsSequence() && i < value.size(); ++i) {
      if (!value[i].IsScalar()) {
        Fail(place, absl::StrCat("the list ", Quoted(name),
                                 " may hold only plain values"));
      }
      Count(place, entry.items.emplace_back(value[i].Scalar()));
    }
    if (const auto [earlier, fresh] = places_.emplace(name, place); !fresh) {
      Fail(place, absl::StrCat(Quoted(name), " is given twice, first at ",
                               Printable(earlier->second)));
    }
    args_.Set(std::move(entry));
  }

  // Its own, and then those of the maps that it merges with `<<` and that are
  // not there yet.
  void AddPairs(const YAML::Node& map, const std::string& place, int merges,
                std::vector<std::pair<YAML::Node, YAML::Node>>& pairs) {
    CheckDepth(place, merges);
    std::vector<YAML::Node> merged;
    for (const auto& pair : map) {
      if (merges > 0) Count(place, "");
      const auto is_same = [&](const auto& other) {
        return other.first.Scalar() == pair.first.Scalar();
      };
      if (pair.first.Scalar() != "<<" || pair.first.Tag() != "?") {
        if (merges == 0 || std::ranges::none_of(pairs, is_same))
          pairs.emplace_back(pair.first, pair.second);
      } else if (pair.second.IsSequence()) {
        for (const YAML::Node& each : pair.second) merged.push_back(each);
      } else {
        merged.push_back(pair.second);
      }
    }
    for (const YAML::Node& other : merged) {
      Count(place, "");
      if (!other.IsMap())
        Fail(Place(map.Mark()), "<< takes a map, or a list of maps");
      AddPairs(other, place, merges + 1, pairs);
    }
  }

  void AddMap(const std::string& name, const std::string& place,
              const YAML::Node& map, int depth) {
    CheckDepth(place, depth);
    if (map.size() == 0 && !name.empty()) {
      args_.Set({.name = name, .place = place});
      map_keys_.AddEmptyMap(name);
    }
    std::vector<std::pair<YAML::Node, YAML::Node>> pairs;
    AddPairs(map, place, 0, pairs);
    for (const auto& pair : pairs) {
      const std::string key_place = Place(pair.first.Mark());
      if (!pair.first.IsScalar() || pair.first.Scalar().empty())
        Fail(key_place, "a key must be a name");
      map_keys_.AddKey(name, pair.first.Scalar(),
                       /*quoted=*/pair.first.Tag() != "?");
      AddValue(absl::StrCat(name, name.empty() ? "" : ".", pair.first.Scalar()),
               key_place, pair.second, depth);
    }
  }

  std::string source_;
  bool is_file_;
  Args& args_;
  MapKeys& map_keys_;
  std::map<std::string, std::string> places_;
  int values_ = 0;
  size_t bytes_ = 0;
};

// YAML takes neither tabs nor non-breaking spaces for indentation, and yaml-cpp
// then complains of something else, or reads another structure.
void RefuseOddSpaces(const std::string& path, const std::string& text) {
  // Between braces, as in JSON, indentation means nothing.
  if (absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF"))
          .starts_with('{')) {
    return;
  }
  int number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string_view content = absl::StripLeadingAsciiWhitespace(line);
    if (content.empty() || content.starts_with('#')) continue;
    if (absl::StrContains(line.substr(0, line.size() - content.size()), '\t')) {
      Fail(absl::StrCat(path, ":", number),
           "this line is indented with a tab, and YAML allows only spaces");
    }
    const std::string_view after_key = content.substr(content.find(':') + 1);
    if (content.starts_with("\u00A0") || after_key.starts_with("\u00A0")) {
      Fail(absl::StrCat(path, ":", number),
           "this line has a non-breaking space where YAML needs a plain one");
    }
  }
}

void Override(std::string_view text, Args& args, MapKeys& map_keys) {
  const size_t equals = text.find('=');
  const std::string name(absl::StripAsciiWhitespace(text.substr(0, equals)));
  if (equals == std::string_view::npos || name.empty())
    Fail(kCommandLine, absl::StrCat("expected key=value, not ", Quoted(text)));
  const std::string value(absl::StripAsciiWhitespace(text.substr(equals + 1)));
  map_keys.AddDotted(name, args);
  if (value.empty()) {
    args.Erase(name);
    map_keys.Replace(name, args);
  }
  // Only lists and maps are YAML, so that a path may hold any character.
  if (value.starts_with('[') || value.starts_with('{')) {
    Flattener(kCommandLine, /*is_file=*/false, args, map_keys).Add(value, name);
  } else {
    args.Set({.name = name,
              .items = value.empty() ? std::vector<std::string>()
                                     : std::vector{value},
              .place = kCommandLine});
  }
}

Args Overridden(Args args, std::span<const std::string> overrides,
                MapKeys map_keys = {}) {
  for (const std::string& text : overrides) Override(text, args, map_keys);
  map_keys.WriteTo(args);
  return args;
}

Args ReadConfigFile(const std::string& path, MapKeys& map_keys) {
  Args args;
  const std::string text = ReadFile(path);
  RefuseOddSpaces(path, text);
  Flattener(path, /*is_file=*/true, args, map_keys).Add(text, "");
  return args;
}

// Whether the part of the name after this dot is to stay joined to that before
// it, so that it is not taken for a key of a map.
bool StaysDotted(std::string_view name, size_t dot) {
  const std::string_view rest = name.substr(dot + 1);
  return IsEnvArg(name) && MapKeys::LooksTyped(rest.substr(0, rest.find('.')));
}

}  // namespace

absl::StatusOr<Args> LoadConfig(const std::string& path,
                                std::span<const std::string> overrides) {
  return Catching([&]() -> absl::StatusOr<Args> {
    MapKeys map_keys;
    const Args args = ReadConfigFile(path, map_keys);
    return Overridden(args, overrides, map_keys);
  });
}

absl::StatusOr<Args> LoadStoredConfig(const std::string& path,
                                      std::span<const std::string> overrides) {
  return Catching([&]() -> absl::StatusOr<Args> {
    MapKeys ignored;
    return Overridden(ReadConfigFile(path, ignored), overrides);
  });
}

absl::StatusOr<Args> ParseOverrides(std::span<const std::string> overrides,
                                    const Args& config) {
  return Catching(
      [&]() -> absl::StatusOr<Args> { return Overridden(config, overrides); });
}

absl::Status ApplyYaml(const std::string& text, const std::string& source,
                       Args config) {
  return Catching([&] {
    MapKeys map_keys;
    Flattener(source, /*is_file=*/false, config, map_keys).Add(text, "");
    map_keys.WriteTo(config);
  });
}

std::string ToYaml(std::span<const Args::Entry> entries) {
  const YAML::Node root(YAML::NodeType::Map);
  for (const Args::Entry& entry : entries) {
    YAML::Node level = root;
    size_t start = 0;
    for (size_t dot = entry.name.find('.'); dot != std::string::npos;
         dot = entry.name.find('.', dot + 1)) {
      // A name that has a value of its own cannot open a level too; the rest
      // stays dotted.
      if (std::ranges::count(entries, entry.name.substr(0, dot),
                             &Args::Entry::name) > 0) {
        break;
      }
      if (StaysDotted(entry.name, dot)) continue;
      level.reset(level[entry.name.substr(start, dot - start)]);
      start = dot + 1;
    }
    YAML::Node value(YAML::NodeType::Null);
    if (entry.is_list || !entry.items.empty()) {
      value = entry.is_list ? YAML::Node(entry.items)
                            : YAML::Node(entry.items.front());
    }
    if (entry.is_list) value.SetStyle(YAML::EmitterStyle::Flow);
    level[entry.name.substr(start)] = value;
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace tandem::internal
