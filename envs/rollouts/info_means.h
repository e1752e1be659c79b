#ifndef TANDEM_ENVS_ROLLOUTS_INFO_MEANS_H_
#define TANDEM_ENVS_ROLLOUTS_INFO_MEANS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tandem::internal {

// Numbers by name, as info.h has them.
using InfoValues = std::map<std::string, double>;

// The mean of each name, over those episodes that have it.
class InfoMeans {
 public:
  struct Total {
    double sum = 0;
    int64_t episodes = 0;
  };

  void Add(const InfoValues& episode);
  void Add(const InfoMeans& more);

  InfoValues Means() const;
  Total TotalOf(const std::string& name) const {
    return totals_.contains(name) ? totals_.at(name) : Total();
  }

  // Checkpoints hold these bytes: for each name its text, the float64 total and
  // the int64 count. FromBytes throws if they are cut short.
  std::string ToBytes() const;
  static InfoMeans FromBytes(std::string_view bytes);

 private:
  void Add(const std::string& name, const Total& more);

  std::map<std::string, Total> totals_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_ROLLOUTS_INFO_MEANS_H_
