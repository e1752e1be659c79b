#include "tandem/objectives/heads/fused_dqn_loss.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/action_values.h"
#include "tandem/modules/plan/parallel.h"
#include "tandem/modules/plan/stages.h"
#include "tandem/objectives/heads/fused_network.h"
#include "tandem/objectives/heads/raw_batch.h"
#include "tandem/objectives/heads/raw_results.h"

namespace tandem::internal {
namespace {

// In passes through a network, forward or back, for each row.
constexpr int64_t kDqnPasses = 5;

// One Mlp for the actions' values, or one for their advantages and a second for
// the state's value. Methods are as those of FusedNetwork and its passes.
class ActionValues {
 public:
  static std::optional<ActionValues> In(const TensorDictModule& module,
                                        bool trainable) {
    Stages stages(module);
    const TensorDictModule* head = stages.Take(Stock::kMlp);
    if (head == nullptr) return std::nullopt;
    const TensorDictModule* state = stages.Take(Stock::kMlp, head->in_keys());
    const TensorDictModule* last =
        state == nullptr
            ? head
            : stages.Take(Stock::kDueling, {state->out_keys().front(),
                                            head->out_keys().front()});
    const TensorDictModule* greedy =
        last == nullptr ? nullptr
                        : stages.Take(Stock::kGreedy, last->out_keys());
    if (greedy == nullptr || !stages.done()) return std::nullopt;
    ActionValues values(*greedy);
    values.networks_.emplace_back(*head, trainable);
    if (state != nullptr) values.networks_.emplace_back(*state, trainable);
    return values;
  }

  bool Prepare(int64_t rows, const ObjectiveKeys& keys) {
    return greedy_->in_keys().front() == keys.action_value &&
           greedy_->out_keys().front() == keys.action &&
           std::ranges::all_of(networks_,
                               [rows](FusedNetwork& network) {
                                 return network.Prepare(rows);
                               }) &&
           head().outputs() == actions_ &&
           (!duels() || (networks_.back().inputs() == head().inputs() &&
                         networks_.back().outputs() == 1));
  }

  const FusedNetwork& head() const { return networks_.front(); }
  std::span<FusedNetwork> networks() { return networks_; }

  // `room` is for a block's values, and the result may point into it.
  const float* Forward(int64_t part, const float* input, int64_t rows,
                       std::vector<float>& room) {
    const float* outputs = networks_.front()[part].Forward(input, rows);
    if (!duels()) return outputs;
    room.resize(FusedNetwork::kBlockRows * head().outputs());
    kernels::CombineDuel({networks_.back()[part].Forward(input, rows),
                          static_cast<size_t>(rows)},
                         outputs, head().outputs(), room.data());
    return room.data();
  }

  // From the loss's slope in the value of one action in each row.
  void Backward(int64_t part, const int64_t* actions,
                std::span<const float> slopes) {
    const int64_t width = head().outputs();
    float* gradient = networks_.front()[part].output_gradient();
    for (const float slope : slopes) {
      std::fill_n(gradient, width,
                  duels() ? -slope / static_cast<float>(width) : 0);
      gradient[*actions++] += slope;
      gradient += width;
    }
    if (duels())
      std::ranges::copy(slopes, networks_.back()[part].output_gradient());
    for (FusedNetwork& network : networks_) network[part].Backward();
  }

 private:
  explicit ActionValues(const TensorDictModule& greedy)
      : greedy_(&greedy),
        actions_(greedy.output_spec()[greedy.out_keys().front()].categories()) {
  }

  bool duels() const { return networks_.size() > 1; }

  const TensorDictModule* greedy_;
  int64_t actions_;
  std::vector<FusedNetwork> networks_;
};

struct DqnInputs {
  const float* states;
  const float* next_states;
  const int64_t* actions;
  RawTransitions transitions;
  float* errors;
};

// What one thread has to itself.
struct alignas(64) DqnPart {
  std::vector<float> own_room;
  std::vector<float> target_room;
  // Over its rows. The gradient is that of such a sum, too.
  double loss = 0;
  double values = 0;
};

class DqnByHand final : public FusedDqnLoss::ByHand {
 public:
  // Null for any other model.
  static std::unique_ptr<ByHand> For(const TensorDictModule& q,
                                     const TensorDictModule& target) {
    std::optional<ActionValues> own = ActionValues::In(q, /*trainable=*/true);
    std::optional<ActionValues> other =
        ActionValues::In(target, /*trainable=*/false);
    if (!own || !other || own->head().in_key() != other->head().in_key())
      return nullptr;
    return std::make_unique<DqnByHand>(*std::move(own), *std::move(other));
  }

  DqnByHand(ActionValues q, ActionValues target)
      : q_(std::move(q)),
        target_(std::move(target)),
        next_state_(Key("next") / q_.head().in_key()) {}

  std::optional<LossPass> Run(const TensorDict& batch,
                              const DqnLossOptions& options,
                              const Context& /*context*/) override {
    RawBatch raw(batch);
    const int64_t rows = raw.rows();
    const FusedNetwork& head = q_.head();
    if (options.mask || !q_.Prepare(rows, options.keys) ||
        !target_.Prepare(rows, options.keys) ||
        target_.head().inputs() != head.inputs() ||
        target_.head().outputs() != head.outputs()) {
      return std::nullopt;
    }
    const at::Tensor errors = NewFloats({rows});
    const DqnInputs inputs = {
        .states = raw.Matrix(head.in_key(), head.inputs()),
        .next_states = raw.Matrix(next_state_, head.inputs()),
        .actions = raw.Indices(options.keys.action, head.outputs()),
        .transitions = {raw, options.gamma, options.keys},
        .errors = errors.data_ptr<float>()};
    if (!raw.fits()) return std::nullopt;

    const RowParts parts(rows, kDqnPasses * head.work(), ComputeThreads());
    parts_.resize(parts.count());
    ForEachNetwork(
        [&](FusedNetwork& network) { network.ReservePasses(parts.count()); });
    parts.Run([&](int64_t part, int64_t first_row, int64_t own_rows) {
      parts_[part].loss = parts_[part].values = 0;
      ForEachNetwork([part](FusedNetwork& network) { network[part].Start(); });
      ForEachBlock(first_row, own_rows, [&](int64_t first, int64_t count) {
        RunBlock(part, inputs, options, first, count);
      });
      for (FusedNetwork& network : q_.networks()) network[part].Finish();
    });

    const auto count = static_cast<double>(rows);
    double loss = 0;
    double values = 0;
    for (const DqnPart& part : parts_) {
      loss += part.loss;
      values += part.values;
    }
    return LossPass{
        ScalarTerms({{"loss", loss / count}, {"q_mean", values / count}})
            .Set("td_error", errors),
        [this, count](double weight) {
          for (const FusedNetwork& network : q_.networks())
            network.AddGradients(weight / count);
        }};
  }

 private:
  template <typename Task>
  void ForEachNetwork(Task task) {
    std::ranges::for_each(q_.networks(), task);
    std::ranges::for_each(target_.networks(), task);
  }

  void RunBlock(int64_t part, const DqnInputs& inputs,
                const DqnLossOptions& options, int64_t first, int64_t rows) {
    DqnPart& own = parts_[part];
    const int64_t width = q_.head().outputs();
    const int64_t offset = first * q_.head().inputs();
    const float* by_target = target_.Forward(part, inputs.next_states + offset,
                                             rows, own.target_room);
    const float* choices =
        options.double_q
            ? q_.Forward(part, inputs.next_states + offset, rows, own.own_room)
            : by_target;
    std::array<float, FusedNetwork::kBlockRows> wanted{};
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t best =
          kernels::Best({choices + row * width, static_cast<size_t>(width)});
      wanted[row] = inputs.transitions.Bootstrapped(
          first + row, by_target[row * width + best]);
    }

    const float* values =
        q_.Forward(part, inputs.states + offset, rows, own.own_room);
    std::array<float, FusedNetwork::kBlockRows> slopes{};
    for (int64_t row = 0; row < rows; ++row) {
      const float value = values[row * width + inputs.actions[first + row]];
      const float error = value - wanted[row];
      const float weight = inputs.transitions.weight(first + row);
      const float slope =
          options.huber ? std::clamp(error, -1.0F, 1.0F) : 2 * error;
      own.loss += weight *
                  (options.huber ? slope * (error - slope / 2) : error * error);
      own.values += value;
      slopes[row] = weight * slope;
      inputs.errors[first + row] = std::abs(error);
    }
    q_.Backward(part, inputs.actions + first, std::span(slopes).first(rows));
  }

  ActionValues q_;
  ActionValues target_;
  Key next_state_;
  std::vector<DqnPart> parts_;
};

}  // namespace

FusedDqnLoss::FusedDqnLoss(TensorDictModule& q, TensorDictModule& target)
    : FusedLoss(DqnByHand::For(q, target),
                std::bind_front(DqnLoss, std::ref(q), std::ref(target))) {}

}  // namespace tandem::internal
