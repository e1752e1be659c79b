#ifndef TANDEM_ENVS_CORE_INFO_LOG_H_
#define TANDEM_ENVS_CORE_INFO_LOG_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tandem/base/bytes.h"

namespace tandem::internal {

// The numbers that environments have reported, in order. It is held as bytes,
// which workers hand on as they are: for each entry a uint32 row, a float64,
// and the name. Not thread-safe.
class InfoLog {
 public:
  // Reported by a reset that begins an episode but not a new game, as after a
  // lost life.
  static constexpr std::string_view kGameGoesOn = "game_goes_on";

  struct Entry {
    int64_t row;
    double value;
    std::string_view name;
  };

  template <typename Visit>
  static void ForEach(std::string_view bytes, Visit visit) {
    for (ByteReader in(bytes); in.remaining() > 0;)
      visit(Entry{in.Read<uint32_t>(), in.Read<double>(), in.ReadString()});
  }

  void Add(const Entry& entry) {
    bytes_.Write(static_cast<uint32_t>(entry.row));
    bytes_.Write(entry.value);
    bytes_.WriteString(entry.name);
  }

  // Entries whose rows count from `first_row`.
  void Append(std::string_view bytes, int64_t first_row = 0) {
    ForEach(bytes, [&](const Entry& entry) {
      Add({first_row + entry.row, entry.value, entry.name});
    });
  }

  std::string_view bytes() const { return bytes_.written(); }
  // Keeps the first so many bytes, which must end with an entry.
  void Truncate(size_t size) { bytes_.Truncate(size); }

 private:
  ByteWriter bytes_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_INFO_LOG_H_
