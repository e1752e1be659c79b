#include "tandem/base/args.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/base/text.h"

namespace tandem {
namespace {

using internal::FormatNumber;
using internal::Quoted;
using Entry = Args::Entry;

template <typename Entries>
auto* Named(Entries& entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &Entry::name);
  return found == entries.end() ? nullptr : &*found;
}

void Put(std::vector<Entry>& entries, Entry entry) {
  if (Entry* earlier = Named(entries, entry.name)) {
    *earlier = std::move(entry);
  } else {
    entries.push_back(std::move(entry));
  }
}

bool IsBlank(const Entry& entry) {
  return entry.items.empty() && !entry.is_list;
}

bool IsInside(std::string_view name, std::string_view section) {
  return name.starts_with(section) &&
         name.substr(section.size()).starts_with('.');
}

// A key like `name`, or else what its section has.
std::string HintForUnknown(std::string_view name,
                           const std::vector<std::string>& known) {
  if (std::string near = internal::DidYouMean(name, known); !near.empty())
    return near;
  const std::string_view prefix = name.substr(0, name.rfind('.') + 1);
  std::vector<std::string> beside;
  for (const std::string& key : known) {
    if (!key.starts_with(prefix)) continue;
    std::string member = key.substr(0, key.find('.', prefix.size()));
    if (std::ranges::count(beside, member) == 0)
      beside.push_back(std::move(member));
  }
  if (!beside.empty() || prefix.empty())
    return internal::Alternatives(name, beside);
  return absl::StrCat("; with these settings, nothing reads keys under ",
                      Quoted(prefix.substr(0, prefix.size() - 1)));
}

std::vector<std::string> AsTexts(const std::vector<int64_t>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const int64_t value : values) texts.push_back(absl::StrCat(value));
  return texts;
}

std::string FormatBound(double bound) {
  const bool whole = std::abs(bound) < 0x1p53 && bound == std::floor(bound);
  return whole ? absl::StrCat(static_cast<int64_t>(bound))
               : FormatNumber(bound);
}

[[noreturn]] void Fail(const Entry* entry, std::string_view message) {
  if (entry == nullptr || entry->place.empty())
    throw ArgError(std::string(message));
  throw ArgError(
      absl::StrCat(internal::Printable(entry->place), ": ", message));
}

}  // namespace

struct Args::Contents {
  std::vector<Entry> given;
  std::vector<Entry> resolved;
  std::vector<std::string> sections;
};

Args::Args() : contents_(std::make_shared<Contents>()) {}

Args::Args(std::initializer_list<std::pair<std::string_view, std::string_view>>
               options)
    : Args() {
  for (const auto& [name, value] : options) {
    Set({.name = std::string(name), .items = {std::string(value)}});
  }
}

void Args::Set(Entry entry) {
  entry.name.insert(0, prefix_);
  Put(contents_->given, std::move(entry));
}

void Args::SetIntegers(std::string_view name,
                       const std::vector<int64_t>& values) {
  Set({.name = std::string(name), .items = AsTexts(values), .is_list = true});
}

void Args::Erase(std::string_view name) {
  const std::string full = absl::StrCat(prefix_, name);
  std::erase_if(contents_->given, [&](const Entry& entry) {
    return entry.name == full || IsInside(entry.name, full);
  });
}

Args Args::Section(std::string_view name) const {
  Args section = *this;
  section.prefix_ += name;
  if (std::ranges::count(contents_->sections, section.prefix_) == 0) {
    contents_->sections.push_back(section.prefix_);
  }
  section.prefix_ += '.';
  return section;
}

int64_t Args::GetInteger(std::string_view name, int64_t fallback,
                         Range range) const {
  const std::string* text = FindScalar(name);
  const int64_t value =
      text == nullptr ? fallback : ToInteger(name, *text, range);
  Resolve(name, {absl::StrCat(value)});
  return value;
}

double Args::GetNumber(std::string_view name, double fallback, bool is_float,
                       Range range) const {
  double value = fallback;
  if (const std::string* text = FindScalar(name)) {
    const std::optional<double> number = internal::ParseNumber(*text);
    if (!number)
      Refuse(name, absl::StrCat("must be a number, not ", Quoted(*text)));
    CheckRange(name, *text, *number, range);
    if (is_float && std::isfinite(*number)) {
      constexpr double kLargest = std::numeric_limits<float>::max();
      CheckRange(name, *text, *number, {.min = -kLargest, .max = kLargest});
    }
    value = *number;
  }
  Resolve(name, {is_float ? FormatNumber(static_cast<float>(value))
                          : FormatNumber(value)});
  return value;
}

bool Args::GetBool(std::string_view name, bool fallback) const {
  bool value = fallback;
  if (const std::string* text = FindScalar(name)) {
    const std::optional<bool> flag = internal::ParseBool(*text);
    if (!flag)
      Refuse(name, absl::StrCat("must be true or false, not ", Quoted(*text)));
    value = *flag;
  }
  Resolve(name, {value ? "true" : "false"});
  return value;
}

std::string Args::Get(std::string_view name, std::string_view fallback) const {
  const std::string* text = FindScalar(name);
  std::string value(text == nullptr ? fallback : *text);
  Resolve(name, {value});
  return value;
}

std::vector<int64_t> Args::GetIntegers(std::string_view name,
                                       const std::vector<int64_t>& fallback,
                                       Range range) const {
  std::vector<int64_t> values = fallback;
  if (const Entry* entry = Find(name)) {
    values.clear();
    for (const std::string& text : entry->items)
      values.push_back(ToInteger(name, text, range));
  }
  Resolve(name, AsTexts(values), /*is_list=*/true);
  return values;
}

std::vector<double> Args::GetNumbers(
    std::string_view name, const std::vector<double>& fallback) const {
  std::vector<double> values =
      Find(name) == nullptr ? fallback : std::vector<double>();
  for (const std::string& text : GetTexts(name)) {
    const std::optional<double> number = internal::ParseNumber(text);
    if (!number)
      Refuse(name, absl::StrCat("must hold numbers, not ", Quoted(text)));
    values.push_back(*number);
  }
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(FormatNumber(value));
  Resolve(name, std::move(texts), /*is_list=*/true);
  return values;
}

std::vector<std::string> Args::GetTexts(std::string_view name) const {
  const Entry* entry = Find(name);
  std::vector<std::string> texts =
      entry == nullptr ? std::vector<std::string>() : entry->items;
  Resolve(name, texts, /*is_list=*/true);
  return texts;
}

std::string Args::Choose(std::string_view name,
                         const std::vector<std::string>& choices,
                         std::optional<std::string_view> fallback) const {
  const std::string listed =
      absl::StrCat("one of ", absl::StrJoin(choices, ", "));
  if (!fallback && FindScalar(name) == nullptr) RefuseMissing(name, listed);
  std::string value = Get(name, fallback.value_or(""));
  if (std::ranges::count(choices, value) == 0) {
    Refuse(name, absl::StrCat("must be ", listed, ", not ", Quoted(value),
                              internal::DidYouMean(value, choices)));
  }
  return value;
}

void Args::Refuse(std::string_view name, std::string_view reason) const {
  Fail(Find(name),
       absl::StrCat(Quoted(absl::StrCat(prefix_, name)), " ", reason));
}

void Args::RefuseMissing(std::string_view name, std::string_view hint) const {
  const std::string full = absl::StrCat(prefix_, name);
  for (const Entry& entry : contents_->given) {
    if (IsBlank(entry) || Named(contents_->resolved, entry.name) != nullptr)
      continue;
    if (internal::EditDistance(entry.name, full) <= 2 ||
        IsInside(full, entry.name)) {
      Fail(&entry, absl::StrCat("unknown key ", Quoted(entry.name),
                                "; did you mean ", Quoted(full), "?"));
    }
  }
  Fail(nullptr, absl::StrCat(Quoted(full), " is missing; it must be ", hint));
}

void Args::CheckAllRead() const {
  std::vector<std::string> known;
  for (const Entry& entry : contents_->resolved) {
    if (entry.name.starts_with(prefix_)) known.push_back(entry.name);
  }
  for (const Entry& entry : contents_->given) {
    if (!entry.name.starts_with(prefix_) ||
        std::ranges::count(known, entry.name) > 0) {
      continue;
    }
    const auto member = std::ranges::find_if(
        known,
        [&](const std::string& name) { return IsInside(name, entry.name); });
    const bool is_section =
        member != known.end() ||
        std::ranges::count(contents_->sections, entry.name) > 0;
    if (!is_section) {
      Fail(&entry, absl::StrCat("unknown key ", Quoted(entry.name),
                                HintForUnknown(entry.name, known)));
    }
    if (!IsBlank(entry)) {
      Fail(&entry,
           absl::StrCat(
               Quoted(entry.name),
               " takes no value itself: it is a section of keys",
               member == known.end() ? "" : " such as " + Quoted(*member)));
    }
  }
}

std::vector<Entry> Args::Given() const { return Within(contents_->given); }

std::vector<Entry> Args::Resolved() const {
  return Within(contents_->resolved);
}

int64_t Args::ToInteger(std::string_view name, std::string_view text,
                        Range range) const {
  const std::optional<int64_t> value = internal::ParseInteger(text);
  if (!value) {
    Refuse(name,
           absl::StrCat(
               "must be a whole number that fits in 64 bits with a sign, not ",
               Quoted(text)));
  }
  CheckRange(name, text, static_cast<double>(*value), range);
  return *value;
}

void Args::CheckRange(std::string_view name, std::string_view text,
                      double value, Range range) const {
  if (value >= range.min && value <= range.max) return;
  const bool low = value < range.min;
  Refuse(name, absl::StrCat("must be at ", low ? "least " : "most ",
                            FormatBound(low ? range.min : range.max), ", not ",
                            Quoted(text)));
}

const Entry* Args::Find(std::string_view name) const {
  const Entry* entry = Named(contents_->given, absl::StrCat(prefix_, name));
  return entry == nullptr || IsBlank(*entry) ? nullptr : entry;
}

const std::string* Args::FindScalar(std::string_view name) const {
  const Entry* entry = Find(name);
  if (entry == nullptr) return nullptr;
  if (entry->is_list) Refuse(name, "must be a single value, not a list");
  return &entry->items.front();
}

void Args::Resolve(std::string_view name, std::vector<std::string> items,
                   bool is_list) const {
  Put(contents_->resolved, {.name = absl::StrCat(prefix_, name),
                            .items = std::move(items),
                            .is_list = is_list});
}

std::vector<Entry> Args::Within(const std::vector<Entry>& entries) const {
  std::vector<Entry> within;
  for (const Entry& entry : entries) {
    if (!entry.name.starts_with(prefix_)) continue;
    within.push_back(entry);
    within.back().name.erase(0, prefix_.size());
  }
  return within;
}

}  // namespace tandem
