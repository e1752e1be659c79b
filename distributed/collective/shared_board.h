#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_SHARED_BOARD_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_SHARED_BOARD_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tandem/distributed/collective/meanwhile.h"

namespace tandem::internal {

// Memory that the ranks on one machine share, through which they gather bytes
// from each other. That takes microseconds, where a round over Gloo's threads
// and sockets takes hundreds. A rank that waits sleeps. For one thread.
class SharedBoard {
 public:
  // Rank 0 creates it, and the others open it by its handle. Both give null if
  // they cannot, as in another container. `epoch` is the group's.
  static std::unique_ptr<SharedBoard> Create(int size,
                                             const std::string& epoch);
  static std::unique_ptr<SharedBoard> Open(int rank, int size,
                                           const std::string& epoch,
                                           int64_t handle);
  SharedBoard(const SharedBoard&) = delete;
  SharedBoard& operator=(const SharedBoard&) = delete;
  ~SharedBoard();

  int64_t handle() const;

  // A call of all ranks, each with as many bytes. It copies every rank's to
  // that rank's place in `to`, unless that is null. While it waits it polls
  // `check`, which throws to give up.
  void Gather(std::string_view own, std::span<char* const> to,
              const std::function<void()>& check, Meanwhile meanwhile);

 private:
  SharedBoard(int rank, int size, int file, char* memory)
      : rank_(rank), size_(size), file_(file), memory_(memory) {}

  static std::unique_ptr<SharedBoard> Map(int rank, int size, int file);
  char* SlotOf(int rank) const;
  void Arrive();
  void AwaitAll(const std::function<void()>& check) const;

  int rank_;
  int size_;
  int file_;
  char* memory_;
  uint32_t rounds_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_SHARED_BOARD_H_
