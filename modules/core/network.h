// Operations on torch::nn modules, behind a header that compiles quickly.

#ifndef TANDEM_MODULES_CORE_NETWORK_H_
#define TANDEM_MODULES_CORE_NETWORK_H_

#include <ATen/core/Tensor.h>

#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/members.h"

namespace tandem::internal {

struct NetworkTensor {
  std::string name;  // Such as "0.weight".
  at::Tensor tensor;
  bool is_parameter;
};

// Of its submodules too. A tensor that has several names comes once for each.
std::vector<NetworkTensor> TensorsOf(const torch::nn::Module& network);

// Every place known in which it, or a submodule, keeps a tensor.
std::vector<at::Tensor*> HandlesOf(torch::nn::Module& network);

// By its own `clone`, with the same types, names and modes throughout, or else
// an error that says what to do. Its tensors may still need mending.
NetworkPtr CloneNetwork(const torch::nn::Module& source);

void MoveNetwork(torch::nn::Module& network, at::Device device);
void SetTraining(torch::nn::Module& network, bool training);

// It and its submodules, outer before inner, each with whether it is training.
std::vector<std::pair<NetworkPtr, bool>> ModesOf(const NetworkPtr& network);

// One line for each layer.
std::string Describe(const torch::nn::Module& network);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_NETWORK_H_
