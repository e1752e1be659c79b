#ifndef TANDEM_TRAINERS_CONFIG_MAP_KEYS_H_
#define TANDEM_TRAINERS_CONFIG_MAP_KEYS_H_

#include <set>
#include <string>
#include <string_view>

#include "tandem/base/args.h"

namespace tandem::internal {

// What dotted names lose of the YAML maps under env.args, and Python needs:
// whether `a.0` is an item of a list or a key, whether that key is a number,
// and whether an empty value was `{}`. It goes into the lists env.python.dicts
// and env.python.typed_keys. Names are whole, and others than those under
// env.args are ignored.
class MapKeys {
 public:
  // Whether YAML takes the key, unless quoted, for a number or a flag.
  static bool LooksTyped(std::string_view key);

  void AddEmptyMap(std::string_view map);
  void AddKey(std::string_view map, std::string_view key, bool quoted);
  // For a name on the command line: its last key is typed if others beside it
  // are.
  void AddDotted(std::string_view name, const Args& config);
  // Forgets all that is in this value, also what the config lists already.
  void Replace(std::string_view name, Args config);

  // Adds to the lists, if the environment is in Python.
  void WriteTo(Args config) const;

 private:
  std::set<std::string> dicts_;
  std::set<std::string> typed_keys_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_MAP_KEYS_H_
