#include "tandem/envs/rollouts/info_means.h"

#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/bytes.h"

namespace tandem::internal {

void InfoMeans::Add(const InfoValues& episode) {
  for (const auto& [name, value] : episode) Add(name, {value, 1});
}

void InfoMeans::Add(const InfoMeans& more) {
  for (const auto& [name, total] : more.totals_) Add(name, total);
}

void InfoMeans::Add(const std::string& name, const Total& more) {
  Total& total = totals_[name];
  total.sum += more.sum;
  total.episodes += more.episodes;
}

InfoValues InfoMeans::Means() const {
  InfoValues means;
  for (const auto& [name, total] : totals_)
    means[name] = total.sum / static_cast<double>(total.episodes);
  return means;
}

std::string InfoMeans::ToBytes() const {
  ByteWriter out;
  for (const auto& [name, total] : totals_) {
    out.WriteString(name);
    out.Write(total.sum);
    out.Write(total.episodes);
  }
  return std::move(out).Finish();
}

InfoMeans InfoMeans::FromBytes(std::string_view bytes) {
  InfoMeans means;
  for (ByteReader in(bytes); in.remaining() > 0;) {
    const std::string name(in.ReadString());
    means.totals_[name] = {in.Read<double>(), in.Read<int64_t>()};
  }
  return means;
}

}  // namespace tandem::internal
