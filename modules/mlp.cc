#include "tandem/modules/mlp.h"

#include <torch/nn/init.h>

#include <cmath>
#include <numbers>
#include <ostream>
#include <string>

#include "tandem/modules/fused/mlp_node.h"

namespace tandem {

MlpImpl::MlpImpl(int64_t inputs, const std::vector<int64_t>& hidden,
                 int64_t outputs, const MlpOptions& options)
    : Module("tandem::Mlp"),
      layers_{.activation = internal::ForKernels(options.activation),
              .layer_norm = options.layer_norm,
              .activates_output = options.activate_output} {
  for (size_t l = 0; l <= hidden.size(); ++l) {
    const bool last = l == hidden.size();
    const int64_t width = last ? outputs : hidden[l];
    TORCH_CHECK(inputs > 0 && width > 0, "layer ", l, " of an Mlp cannot have ",
                inputs, " inputs and ", width, " outputs");
    const at::Tensor weight = at::empty({width, inputs});
    const at::Tensor bias = at::zeros({width});
    if (options.orthogonal_gain) {
      torch::nn::init::orthogonal_(
          weight, last ? *options.orthogonal_gain : std::numbers::sqrt2);
    } else {
      const double bound = 1 / std::sqrt(inputs);
      weight.uniform_(-bound, bound);
      bias.uniform_(-bound, bound);
    }
    const auto layer = register_module(
        std::to_string(l),
        std::make_shared<Module>(c10::str("Dense", weight.sizes())));
    layers_.parameters.push_back(layer->register_parameter("weight", weight));
    layers_.parameters.push_back(layer->register_parameter("bias", bias));
    if (options.layer_norm && (!last || options.activate_output)) {
      layers_.parameters.push_back(
          layer->register_parameter("norm_weight", at::ones({width})));
      layers_.parameters.push_back(
          layer->register_parameter("norm_bias", at::zeros({width})));
    }
    inputs = width;
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const)
at::Tensor MlpImpl::forward(const at::Tensor& input) {
  return internal::RunMlp(layers_, input);
}

void MlpImpl::pretty_print(std::ostream& out) const {
  out << name() << "(" << internal::NameOf(layers_.activation)
      << (layers_.layer_norm ? ", layer norm)" : ")");
}

const internal::MlpLayers& internal::LayersOf(const MlpImpl& mlp) {
  return mlp.layers_;
}

}  // namespace tandem
