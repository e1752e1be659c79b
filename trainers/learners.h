#ifndef TANDEM_TRAINERS_LEARNERS_H_
#define TANDEM_TRAINERS_LEARNERS_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <string>

namespace tandem {

class Group;
class Learners;

namespace internal {

// The time that `learners` and its copies have spent communicating since this
// was last called.
double TakeSharingSeconds(const Learners& learners);

}  // namespace internal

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

    at::Tensor Standardized(const at::Tensor& values) const;
  };

  // `group` must outlive this.
  explicit Learners(Group& group) : group_(&group) {}

  int rank() const;
  // Among those on this machine.
  int local_rank() const;
  int count() const;

  // A single value is left as it is.
  Pooled Pool(const at::Tensor& values) const;

  // In place.
  void Sum(const at::Tensor& tensor) const;
  void Sum(Metrics& metrics) const;
  double Sum(double own) const;

 private:
  friend double internal::TakeSharingSeconds(const Learners& learners);

  Group* group_;
  std::shared_ptr<double> seconds_ = std::make_shared<double>();
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_LEARNERS_H_
