// Learners: reductions over the data-parallel learners of a job.

#ifndef TANDEM_TRAINERS_LEARNERS_H_
#define TANDEM_TRAINERS_LEARNERS_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tandem {

class Group;
class Learners;

namespace internal {

class Slices;

// Learners::Sum, with other work to do while the data travels. That must make
// no sum, and draw from no global generator. It may be null.
void SumWhile(const Learners& learners, const at::Tensor& tensor,
              c10::function_ref<void()> meanwhile);

}  // namespace internal

using Metrics = std::map<std::string, double>;

// A job may have just one learner. With several, all must make the same calls
// in the same order. The calls throw if the group has failed. With
// learners.slices, each slice counts as a learner here.
class Learners {
 public:
  // Statistics of the values of all learners together.
  struct Pooled {
    // This learner's fraction of the values, and so the weight of its mean in
    // the global mean.
    double share = 1;
    double mean = 0;
    double deviation = 1;

    at::Tensor Standardized(const at::Tensor& values) const;
  };

  // `group` must outlive this.
  explicit Learners(Group& group);
  // Internal: one of the slices in this process.
  Learners(std::shared_ptr<internal::Slices> slices, int own);

  int rank() const;
  // The rank among the learners on this machine.
  int local_rank() const;
  int count() const;

  // If there is only one value in all, Standardized leaves it unchanged.
  Pooled Pool(const at::Tensor& values) const;

  // All-reduces by summing. The first two work in place.
  void Sum(const at::Tensor& tensor) const;
  void Sum(Metrics& metrics) const;
  double Sum(double own) const;

 private:
  friend void internal::SumWhile(const Learners& learners,
                                 const at::Tensor& tensor,
                                 c10::function_ref<void()> meanwhile);

  std::shared_ptr<internal::Slices> slices_;
  int own_ = 0;
};

namespace internal {

// Pool for each, with one sum.
std::vector<Learners::Pooled> PoolEach(const Learners& learners,
                                       const std::vector<at::Tensor>& values);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_TRAINERS_LEARNERS_H_
