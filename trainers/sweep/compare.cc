#include "tandem/trainers/sweep/compare.h"

#include <set>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/sweep/comparison_page.h"
#include "tandem/trainers/sweep/sweep_file.h"

namespace tandem::internal {

void CompareRuns(std::span<const std::filesystem::path> folders,
                 const std::filesystem::path& page) {
  if (page.extension() != ".html" && page.extension() != ".htm") {
    throw ArgError("the page's name must end with .html, unlike " +
                   Quoted(page.string()));
  }
  std::set<std::filesystem::path> seen;
  std::vector<ComparedRun> runs;
  for (const std::filesystem::path& folder : folders) {
    // Such as a sweep's logs, which a pattern for its runs matches too.
    if (std::filesystem::is_regular_file(folder)) continue;
    for (const std::filesystem::path& run : RunsIn(folder)) {
      if (seen.insert(std::filesystem::weakly_canonical(run / "")).second)
        runs.push_back({run});
    }
  }
  if (runs.empty()) throw ArgError("there is no run to compare");
  const Ranking ranking = Ranking::Of(runs);
  std::filesystem::create_directories(
      std::filesystem::absolute(page).parent_path());
  OrThrow(WriteComparison(ranking, page));
}

}  // namespace tandem::internal
