#include "tandem/modules/core/torch_members.h"

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/parameterdict.h>
#include <torch/nn/modules/container/parameterlist.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/instancenorm.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/loss.h>
#include <torch/nn/modules/normalization.h>
#include <torch/nn/modules/rnn.h>

#include <map>
#include <vector>

namespace tandem::internal {
namespace {

namespace nn = torch::nn;
using Table = std::map<std::type_index, MembersFunction>;

template <typename... Layers, typename List>
void Add(Table& table, List list) {
  (table.emplace(typeid(Layers),
                 [list](nn::Module& module) {
                   return list(static_cast<Layers&>(module));
                 }),
   ...);
}

// Reaches a protected member.
template <typename Layer>
struct Recurrent : Layer {
  static std::vector<at::Tensor>& Weights(Layer& layer) {
    return layer.*&Recurrent::flat_weights_;
  }
};

}  // namespace

Table TorchMembers() {
  Table table;
  Add<nn::LinearImpl, nn::BilinearImpl, nn::Conv1dImpl, nn::Conv2dImpl,
      nn::Conv3dImpl, nn::ConvTranspose1dImpl, nn::ConvTranspose2dImpl,
      nn::ConvTranspose3dImpl, nn::LayerNormImpl, nn::GroupNormImpl>(
      table, [](auto& layer) { return MembersOf(layer.weight, layer.bias); });
  Add<nn::EmbeddingImpl, nn::EmbeddingBagImpl, nn::PReLUImpl, nn::NLLLossImpl,
      nn::CrossEntropyLossImpl>(
      table, [](auto& layer) { return MembersOf(layer.weight); });
  Add<nn::BatchNorm1dImpl, nn::BatchNorm2dImpl, nn::BatchNorm3dImpl,
      nn::InstanceNorm1dImpl, nn::InstanceNorm2dImpl, nn::InstanceNorm3dImpl>(
      table, [](auto& layer) {
        return MembersOf(layer.weight, layer.bias, layer.running_mean,
                         layer.running_var, layer.num_batches_tracked);
      });
  Add<nn::RNNCellImpl, nn::GRUCellImpl, nn::LSTMCellImpl>(
      table, [](auto& layer) {
        return MembersOf(layer.weight_ih, layer.weight_hh, layer.bias_ih,
                         layer.bias_hh);
      });
  Add<nn::RNNImpl, nn::GRUImpl, nn::LSTMImpl>(
      table, []<typename Layer>(Layer& layer) {
        return MembersOf(Recurrent<Layer>::Weights(layer));
      });
  Add<nn::MultiheadAttentionImpl>(table, [](auto& layer) {
    return MembersOf(layer.in_proj_weight, layer.in_proj_bias, layer.bias_k,
                     layer.bias_v, layer.q_proj_weight, layer.k_proj_weight,
                     layer.v_proj_weight);
  });
  Add<nn::BCEWithLogitsLossImpl>(table, [](auto& layer) {
    return MembersOf(layer.weight, layer.pos_weight);
  });
  return table;
}

NetworkPtr CloneIfBare(const nn::Module& source) {
  const std::type_info& type = typeid(source);
  if (type == typeid(nn::ParameterListImpl))
    return CloneDeclared(static_cast<const nn::ParameterListImpl&>(source), {});
  if (type == typeid(nn::ParameterDictImpl))
    return CloneDeclared(static_cast<const nn::ParameterDictImpl&>(source), {});
  return type == typeid(nn::Module) ? CloneDeclared(source, {}) : nullptr;
}

}  // namespace tandem::internal
