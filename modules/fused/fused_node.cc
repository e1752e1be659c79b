#include "tandem/modules/fused/fused_node.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/saved_variable.h>

#include <concepts>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

using torch::autograd::SavedVariable;
using torch::autograd::variable_list;

class FusedBackward final : public torch::autograd::Node {
 public:
  explicit FusedBackward(FusedNode node)
      : Node(torch::autograd::collect_next_edges(node.sources)),
        name_(std::move(node.name)),
        backward_(std::move(node.backward)),
        in_aten_(std::move(node.in_aten)),
        kept_(node.kept, /*is_output=*/false) {
    sources_.reserve(node.sources.size());
    for (const at::Tensor& source : node.sources)
      sources_.emplace_back(source, /*is_output=*/false);
  }

  std::string name() const override { return name_; }

  void release_variables() override {
    const std::scoped_lock lock(mutex_);
    for (SavedVariable& source : sources_) source.reset_data();
    kept_.reset_data();
  }

 private:
  variable_list apply(variable_list&& gradients) override {
    const std::scoped_lock lock(mutex_);
    const at::Tensor& gradient = gradients.front();
    if (!gradient.defined()) return variable_list(sources_.size());
    // Unpacking throws if a source was changed in place, or the graph has been
    // freed.
    variable_list sources;
    for (const SavedVariable& source : sources_)
      sources.push_back(source.unpack());
    const bool fused = !at::GradMode::is_enabled() && DispatchIsPlain() &&
                       IsPlain(gradient) &&
                       gradient.scalar_type() == at::kFloat;
    return fused ? backward_(sources, kept_.unpack(), gradient,
                             task_should_compute_output(0))
                 : InAten(sources, gradient);
  }

  variable_list InAten(variable_list sources, const at::Tensor& gradient) {
    const bool create_graph = at::GradMode::is_enabled();
    const at::AutoGradMode enable(true);
    variable_list differentiable;
    for (at::Tensor& source : sources) {
      // Stopping at an alias leaves out paths from one source to another, as
      // when a network is applied to its own output. The caller's graph
      // accounts for those.
      source = source.alias();
      if (source.requires_grad()) differentiable.push_back(source);
    }
    const at::Tensor output = in_aten_(sources);
    const variable_list found = torch::autograd::grad(
        {output}, differentiable, {gradient}, create_graph, create_graph);
    variable_list results(sources.size());
    for (size_t i = 0, next = 0; i < sources.size(); ++i) {
      if (sources[i].requires_grad()) results[i] = found[next++];
    }
    return results;
  }

  std::string name_;
  decltype(FusedNode::backward) backward_;
  decltype(FusedNode::in_aten) in_aten_;
  // Guarded by mutex_.
  std::vector<SavedVariable> sources_;
  SavedVariable kept_;
};

// libtorch 2.10 holds nodes by shared_ptr, with a deleter that frees a deep
// graph without recursion. 2.16 holds them by intrusive_ptr.
template <typename Node, typename... Arguments>
auto MakeNode(Arguments&&... arguments) {
  if constexpr (std::derived_from<Node, c10::intrusive_ptr_target>) {
    return c10::make_intrusive<Node>(std::forward<Arguments>(arguments)...);
  } else {
    return std::shared_ptr<Node>(
        new Node(std::forward<Arguments>(arguments)...),
        [](Node* node) { deleteNode(node); });
  }
}

}  // namespace

bool NeedsHistory(const FusedNode::Tensors& sources) {
  return torch::autograd::compute_requires_grad(sources);
}

void SetHistory(const at::Tensor& output, FusedNode node) {
  torch::autograd::set_history(output,
                               MakeNode<FusedBackward>(std::move(node)));
}

}  // namespace tandem::internal
