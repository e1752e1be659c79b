#include "tandem/distributed/collective/shared_board.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace tandem::internal {
namespace {

// The memory is a counter of arrivals, and then two slots for each rank, which
// it fills in turn: nobody can be more than one round ahead of a reader. A slot
// has the size of the whole message, and a part of it.
constexpr size_t kHeadBytes = 64;
constexpr size_t kPartBytes = size_t{1} << 18;
constexpr size_t kSlotBytes = kHeadBytes + kPartBytes;

size_t BoardBytes(int size) { return kHeadBytes + kSlotBytes * 2 * size; }

}  // namespace

std::unique_ptr<SharedBoard> SharedBoard::Create(int size,
                                                 const std::string& epoch) {
  // Unlike a file in /dev/shm, it cannot be left behind or find that full.
  const int file = memfd_create(epoch.c_str(), MFD_CLOEXEC);
  if (ftruncate(file, BoardBytes(size)) == 0) return Map(0, size, file);
  close(file);
  return nullptr;
}

std::unique_ptr<SharedBoard> SharedBoard::Open(int rank, int size,
                                               const std::string& epoch,
                                               int64_t handle) {
  const std::string path =
      absl::StrCat("/proc/", handle >> 32, "/fd/", handle & INT_MAX);
  // In another PID namespace, that is some other process.
  std::error_code ignored;
  if (!std::filesystem::read_symlink(path, ignored)
           .string()
           .starts_with("/memfd:" + epoch))
    return nullptr;
  return Map(rank, size, open(path.c_str(), O_RDWR | O_CLOEXEC));
}

std::unique_ptr<SharedBoard> SharedBoard::Map(int rank, int size, int file) {
  void* memory = mmap(nullptr, BoardBytes(size), PROT_READ | PROT_WRITE,
                      MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) {
    close(file);
    return nullptr;
  }
  return std::unique_ptr<SharedBoard>(
      new SharedBoard(rank, size, file, static_cast<char*>(memory)));
}

SharedBoard::~SharedBoard() {
  munmap(memory_, BoardBytes(size_));
  close(file_);
}

int64_t SharedBoard::handle() const { return int64_t{getpid()} << 32 | file_; }

void SharedBoard::Gather(std::string_view own, std::span<char* const> to,
                         const std::function<void()>& check,
                         Meanwhile meanwhile) {
  const size_t size = own.size();
  for (size_t done = 0; done == 0 || done < size; done += kPartBytes) {
    const std::string_view part = own.substr(done, kPartBytes);
    ++rounds_;
    std::memcpy(SlotOf(rank_), &size, sizeof(size));
    part.copy(SlotOf(rank_) + kHeadBytes, part.size());
    Arrive();
    if (done == 0 && meanwhile) meanwhile();
    AwaitAll(check);
    for (int rank = 0; rank < size_; ++rank) {
      if (std::memcmp(SlotOf(rank), &size, sizeof(size)) != 0) {
        throw std::runtime_error(
            absl::StrCat("rank ", rank, " has made another call than rank ",
                         rank_, ", or one with another size"));
      }
      if (to[rank] != nullptr)
        std::memcpy(to[rank] + done, SlotOf(rank) + kHeadBytes, part.size());
    }
  }
}

char* SharedBoard::SlotOf(int rank) const {
  return memory_ + kHeadBytes + kSlotBytes * (2 * rank + rounds_ % 2);
}

// std::atomic's own wait does not reach across processes.
void SharedBoard::Arrive() {
  auto* word = reinterpret_cast<uint32_t*>(memory_);
  if (++std::atomic_ref(*word) == rounds_ * size_)
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

void SharedBoard::AwaitAll(const std::function<void()>& check) const {
  auto* word = reinterpret_cast<uint32_t*>(memory_);
  const std::atomic_ref<uint32_t> arrivals(*word);
  const uint32_t all = rounds_ * size_;
  // The counter wraps round.
  for (uint32_t seen = arrivals; static_cast<int32_t>(seen - all) < 0;
       seen = arrivals) {
    constexpr timespec kPoll = {.tv_nsec = 20'000'000};
    check();
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &kPoll);
  }
}

}  // namespace tandem::internal
