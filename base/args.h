// Args: the options of an environment, a model or a run, as a config file or a
// command line gives them.
//
//   const double gamma = args.Get("gamma", 0.99, {.min = 0, .max = 1});

#ifndef TANDEM_BASE_ARGS_H_
#define TANDEM_BASE_ARGS_H_

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tandem {
namespace internal {

// Outside Args, whose default arguments could not otherwise use it.
struct NumberRange {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

}  // namespace internal

// An option that is unknown, missing or has a bad value. The message names
// where it was given.
class ArgError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// Named options, held as the text that was typed.
//
// Reading an option declares it: Args records each name that is asked for, with
// its value or default. It can therefore report misspelt names, and list the
// resolved config. Getters throw ArgError.
//
// Copies and sections share their contents. Not thread-safe, even for reading.
class Args {
 public:
  struct Entry {
    std::string name;  // Sections are joined by dots.
    // One, unless this is a list; none means "use the default".
    std::vector<std::string> items;
    bool is_list = false;
    std::string place;  // Such as "configs/my.yaml:7".
  };

  // The values that a number may take, both ends included.
  using Range = internal::NumberRange;

  Args();
  Args(std::initializer_list<std::pair<std::string_view, std::string_view>>
           options);

  // Sets an option, replacing any earlier value.
  void Set(Entry entry);
  void SetIntegers(std::string_view name, const std::vector<int64_t>& values);

  // Removes an option, and all those in the section of its name.
  void Erase(std::string_view name);

  // The options whose names start with `name` and a dot.
  [[nodiscard]] Args Section(std::string_view name) const;

  template <std::integral T>
    requires(!std::same_as<T, bool>)
  T Get(std::string_view name, T fallback, Range range = {}) const {
    range.min =
        std::max(range.min, static_cast<double>(std::numeric_limits<T>::min()));
    range.max =
        std::min(range.max, static_cast<double>(std::numeric_limits<T>::max()));
    return static_cast<T>(
        GetInteger(name, static_cast<int64_t>(fallback), range));
  }
  template <std::floating_point T>
  T Get(std::string_view name, T fallback, Range range = {}) const {
    return static_cast<T>(
        GetNumber(name, fallback, std::same_as<T, float>, range));
  }
  template <std::same_as<bool> T>
  T Get(std::string_view name, T fallback) const {
    return GetBool(name, fallback);
  }
  std::string Get(std::string_view name, std::string_view fallback) const;

  // A list of integers. A single number counts as a list of one.
  std::vector<int64_t> GetIntegers(std::string_view name,
                                   const std::vector<int64_t>& fallback,
                                   Range range = {}) const;

  // Lists of numbers and of strings. GetTexts defaults to an empty list.
  std::vector<double> GetNumbers(std::string_view name,
                                 const std::vector<double>& fallback) const;
  std::vector<std::string> GetTexts(std::string_view name) const;

  // Records an option as read with this value, for a caller that forwards it to
  // another program.
  void MarkRead(const Entry& entry) const {
    Resolve(entry.name, entry.items, entry.is_list);
  }

  // One of `choices`. Without a fallback the option must be given.
  std::string Choose(
      std::string_view name, const std::vector<std::string>& choices,
      std::optional<std::string_view> fallback = std::nullopt) const;

  // Throws ArgError for the option, with a reason such as "must be even".
  [[noreturn]] void Refuse(std::string_view name,
                           std::string_view reason) const;

  // Throws for the first option that was given but never read, suggesting the
  // nearest name.
  void CheckAllRead() const;

  // The options that were set, and the options that were read, with their
  // resolved values. Both are in order of first mention, with names relative to
  // this section.
  [[nodiscard]] std::vector<Entry> Given() const;
  [[nodiscard]] std::vector<Entry> Resolved() const;

 private:
  struct Contents;

  int64_t GetInteger(std::string_view name, int64_t fallback,
                     Range range) const;
  double GetNumber(std::string_view name, double fallback, bool is_float,
                   Range range) const;
  bool GetBool(std::string_view name, bool fallback) const;

  int64_t ToInteger(std::string_view name, std::string_view text,
                    Range range) const;
  void CheckRange(std::string_view name, std::string_view text, double value,
                  Range range) const;
  const Entry* Find(std::string_view name) const;
  const std::string* FindScalar(std::string_view name) const;
  void Resolve(std::string_view name, std::vector<std::string> items,
               bool is_list = false) const;
  [[noreturn]] void RefuseMissing(std::string_view name,
                                  std::string_view hint) const;
  std::vector<Entry> Within(const std::vector<Entry>& entries) const;

  std::shared_ptr<Contents> contents_;
  std::string prefix_;  // Empty, or ends with a dot.
};

}  // namespace tandem

#endif  // TANDEM_BASE_ARGS_H_
