#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_BACKEND_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_BACKEND_H_

#include <ATen/core/Tensor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tandem/distributed/collective/group_options.h"
#include "tandem/distributed/collective/meanwhile.h"
#include "tandem/distributed/collective/monitor.h"
#include "tandem/distributed/collective/reduction.h"

namespace tandem::internal {

// c10d's operations, on contiguous tensors on the host or on the group's GPU,
// with waits that end when any rank fails. All throw. For one thread.
class Backend {
 public:
  // Blocks until all ranks have met.
  explicit Backend(const GroupOptions& options);
  ~Backend();

  const std::string& epoch() const;
  Monitor& monitor() const;

  void Send(const at::Tensor& tensor, int to);
  void Receive(const at::Tensor& tensor, int from);
  void Broadcast(const at::Tensor& tensor, int root);
  void AllReduce(const at::Tensor& tensor, Reduction reduction);
  // For the GPU. Only its current stream waits.
  void SumOnStream(const at::Tensor& tensor);
  // To all ranks if there is no root. The others get nothing.
  std::vector<at::Tensor> Gather(const at::Tensor& tensor,
                                 std::optional<int> root,
                                 Meanwhile meanwhile = {});

  // Sends each rank the row with its number, and gives the rows received.
  at::Tensor AllToAll(const at::Tensor& rows, Meanwhile meanwhile);

  // Whether tensors on the host go through shared memory. The first call is one
  // of all ranks.
  bool SharesMemory();

  absl::Status Leave();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_BACKEND_H_
