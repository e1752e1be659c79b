#ifndef TANDEM_TRAINERS_LEARNERS_H_
#define TANDEM_TRAINERS_LEARNERS_H_

#include <map>
#include <string>

#include "tandem/distributed/collective/group.h"

namespace tandem::internal {

using Metrics = std::map<std::string, double>;

// The arithmetic by which a job's learners, of which there may be just one,
// take the same gradient step. All must make the same calls. They throw if the
// group has failed.
class Learners {
 public:
  // Of the values that all learners have together.
  struct Pooled {
    // This learner's part of their number: the weight of its mean in that of
    // all.
    double share = 1;
    double mean = 0;
    double deviation = 1;

    at::Tensor Standardised(const at::Tensor& values) const {
      return values.sub(mean).div(deviation + 1e-8);
    }
  };

  // `group` must outlive this.
  explicit Learners(Group& group) : group_(&group) {}

  // A single value is left as it is.
  Pooled Pool(const at::Tensor& values) const;

  // In place.
  void Sum(const at::Tensor& tensor) const;
  void Sum(Metrics& metrics) const;

 private:
  Group* group_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_LEARNERS_H_
