#include "tandem/objectives/loss_head.h"

#include <memory>
#include <vector>

#include "tandem/objectives/heads/dqn_head.h"
#include "tandem/objectives/heads/impala_head.h"
#include "tandem/objectives/heads/ppo_head.h"
#include "tandem/objectives/heads/sac_head.h"

namespace tandem {
namespace {

template <typename Head, typename Options>
class HeadWithOptions final : public LossHead {
 public:
  template <typename... Parts>
  explicit HeadWithOptions(const Options* options, Parts&... parts)
      : options_(options), head_(parts...) {
    TORCH_CHECK(options != nullptr, "a loss head needs options");
  }

  TensorDict Backward(const TensorDict& batch, const Context& context,
                      double weight) override {
    return head_.Backward(batch, *options_, context, weight);
  }
  std::vector<internal::GeneralPath> general() const override {
    return head_.general();
  }

 private:
  const Options* options_;
  Head head_;
};

template <typename Head, typename Options, typename... Parts>
std::unique_ptr<LossHead> MakeHead(const Options* options, Parts&... parts) {
  return std::make_unique<HeadWithOptions<Head, Options>>(options, parts...);
}

}  // namespace

std::unique_ptr<LossHead> PpoLossHead(TensorDictModule& policy,
                                      TensorDictModule& value,
                                      const PpoLossOptions* options) {
  return MakeHead<internal::PpoHead>(options, policy, value);
}

std::unique_ptr<LossHead> ImpalaLossHead(TensorDictModule& policy,
                                         TensorDictModule& value,
                                         const ImpalaLossOptions* options) {
  return MakeHead<internal::ImpalaHead>(options, policy, value);
}

std::unique_ptr<LossHead> DqnLossHead(TensorDictModule& q,
                                      TensorDictModule& target,
                                      const DqnLossOptions* options) {
  return MakeHead<internal::DqnHead>(options, q, target);
}

std::unique_ptr<LossHead> SacLossHead(TensorDictModule& policy,
                                      TensorDictModule& q,
                                      TensorDictModule& target,
                                      const at::Tensor& log_alpha,
                                      const SacLossOptions* options) {
  return MakeHead<internal::SacHead>(options, policy, q, target, log_alpha);
}

}  // namespace tandem
