#include "tandem/modules/plan/pass.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "tandem/kernels/matmul.h"

namespace tandem::internal::plan {

Pass::Pass(const Plan& plan, bool trainable)
    : plan_(plan),
      trainable_(trainable),
      memory_(plan.slots.size()),
      active_(plan.steps.size()),
      opaque_inputs_(plan.steps.size()) {
  places_.reserve(plan.slots.size());
  for (const SlotInfo& info : plan.slots)
    places_.push_back({.row_bytes = info.row_bytes()});
}

void Pass::Start(int64_t threads) {
  // Packed weights suit one instruction set.
  if (std::exchange(lanes_, kernels::VectorLanes()) != kernels::VectorLanes())
    workers_.clear();
  threads_ = threads;
  workers_.resize(std::max<size_t>(workers_.size(), threads));
  for (Worker& worker : workers_) worker.started = false;
}

void Pass::Supply(Slot slot, const float* rows) {
  places_[slot].value = reinterpret_cast<char*>(const_cast<float*>(rows));
}

void Pass::Forward(Feed& feed, Rows rows, const Context& context) {
  feed_ = &feed;
  rows_ = rows;
  for (Slot slot = 0; slot < std::ssize(places_); ++slot) {
    Place& place = places_[slot];
    if (char* given = feed.data(slot)) {
      place.value = given + rows.first * place.row_bytes;
    } else if (plan_.slots[slot].source == SlotInfo::Source::kKernel) {
      hwy::AlignedVector<char>& own = memory_[slot].value;
      own.resize(std::max<size_t>(own.size(), rows.count * place.row_bytes));
      place.value = own.data();
    }
  }
  RunSteps(/*only_tracked=*/false, context);
}

void Pass::ForwardAgain(const Context& context) {
  RunSteps(/*only_tracked=*/true, context);
}

void Pass::RunSteps(bool only_tracked, const Context& context) {
  for (Place& place : places_) place.gradient = nullptr;
  const bool has_opaque = plan_.has_opaque();
  size_t begin = 0;
  for (size_t i = 0; i < plan_.steps.size(); ++i) {
    const Step& step = plan_.steps[i];
    active_[i] = !only_tracked ||
                 plan_.slots[step.signature.outputs.front()].follows_tracked;
    if (step.operation != nullptr) {
      if (has_opaque && active_[i]) feed_->DrawFor(i, rows_, context);
      continue;
    }
    RunKernels(std::exchange(begin, i + 1), i, std::nullopt);
    if (active_[i]) ForwardOpaque(i, context);
  }
  RunKernels(begin, plan_.steps.size(), std::nullopt);
}

float* Pass::gradient(Slot slot) {
  float*& gradient = places_[slot].gradient;
  if (gradient == nullptr) {
    kernels::Floats& own = memory_[slot].gradient;
    const size_t size = rows_.count * plan_.slots[slot].width;
    own.resize(std::max(own.size(), size));
    gradient = own.data();
    std::fill_n(gradient, size, 0.0F);
  }
  return gradient;
}

bool Pass::HasGradient(Slot slot) const {
  return places_[slot].gradient != nullptr ||
         memory_[slot].output_gradient.defined();
}

bool Pass::Leads(Slot slot, Towards towards) const {
  const SlotInfo& info = plan_.slots[slot];
  return (towards != Towards::kTracked && info.to_parameters) ||
         (towards != Towards::kParameters && info.to_tracked);
}

void Pass::Backward(Towards towards) {
  size_t end = plan_.steps.size();
  for (size_t i = end; i-- > 0;) {
    const Step& step = plan_.steps[i];
    active_[i] = std::ranges::any_of(step.signature.outputs, [&](Slot slot) {
      return HasGradient(slot) && Leads(slot, towards);
    });
    if (step.operation == nullptr) {
      RunKernels(i + 1, std::exchange(end, i), towards);
      if (active_[i]) BackwardOpaque(i, towards);
    } else if (active_[i]) {
      for (const Slot slot : step.signature.inputs) {
        if (Leads(slot, towards)) gradient(slot);
      }
    }
  }
  RunKernels(0, end, towards);
}

void Pass::RunKernels(size_t begin, size_t end,
                      std::optional<Towards> backward) {
  if (begin == end) return;
  // The same cut each time, so that each worker finds what it has remembered.
  RowParts(rows_, plan_.work, threads_).Run([&](int64_t part, Rows own) {
    const Worker& worker = StartedWorker(part);
    ForEachBlock(own, [&](Rows rows) {
      Block block = {.places = places_.data(),
                     .first = rows.first - rows_.first,
                     .rows = rows.count,
                     .steps = rows.steps,
                     .remembered = trainable_ ? rows.first - own.first : 0,
                     .to_parameters = backward != Towards::kTracked};
      for (size_t n = begin; n < end; ++n) {
        const size_t i = backward ? begin + end - 1 - n : n;
        if (!active_[i]) continue;
        block.noise = feed_->noise(i, rows.first);
        if (backward) {
          worker.operations[i]->Backward(block);
        } else {
          worker.operations[i]->Forward(block);
        }
      }
    });
  });
}

Pass::Worker& Pass::StartedWorker(int64_t part) {
  Worker& worker = workers_[part];
  if (std::exchange(worker.started, true)) return worker;
  worker.operations.resize(plan_.steps.size());
  for (size_t i = 0; i < plan_.steps.size(); ++i) {
    if (plan_.steps[i].operation == nullptr) continue;
    if (worker.operations[i] == nullptr)
      worker.operations[i] = plan_.steps[i].operation->Copy();
    worker.operations[i]->Start(trainable_);
  }
  return worker;
}

void Pass::AddGradients() const {
  for (const Worker& worker : workers_) {
    if (!worker.started) continue;
    for (const std::unique_ptr<Operation>& operation : worker.operations) {
      if (operation != nullptr) operation->AddGradients();
    }
  }
}

}  // namespace tandem::internal::plan
