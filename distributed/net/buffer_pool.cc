#include "tandem/distributed/net/buffer_pool.h"

#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "tandem/base/bytes.h"

namespace tandem::internal {
namespace {

// Smaller blocks are not kept.
constexpr size_t kLarge = size_t{1} << 18;

struct Free {
  void operator()(char* bytes) const {
    operator delete(bytes, std::align_val_t{kAlignment});
  }
};
using Block = std::unique_ptr<char, Free>;

Block Allocate(size_t size) {
  return Block(
      static_cast<char*>(operator new(size, std::align_val_t{kAlignment})));
}

}  // namespace

struct BufferPool::Shelves {
  std::mutex mutex;  // Guards the rest.
  // By size.
  std::multimap<size_t, Block> recent;
  std::multimap<size_t, Block> older;

  // With its real size. Payloads of nearly one size share blocks, as unrolls do
  // whose snapshots grow. Room that is never written takes no memory.
  std::pair<size_t, Block> Take(size_t size) {
    const std::scoped_lock lock(mutex);
    for (std::multimap<size_t, Block>* shelf : {&recent, &older}) {
      const auto found = shelf->lower_bound(size);
      if (found == shelf->end() || found->first > size + size / 4) continue;
      auto node = shelf->extract(found);
      return {node.key(), std::move(node.mapped())};
    }
    const size_t roomy = size + size / 8;
    return {roomy, Allocate(roomy)};
  }
};

BufferPool::BufferPool() : shelves_(std::make_shared<Shelves>()) {}

std::shared_ptr<char> BufferPool::Take(size_t size) {
  if (size < kLarge) return Allocate(size);
  auto [capacity, taken] = shelves_->Take(size);
  return {taken.release(),
          [capacity, pool = std::weak_ptr(shelves_)](char* bytes) {
            Block block(bytes);
            if (const std::shared_ptr<Shelves> shelves = pool.lock()) {
              const std::scoped_lock lock(shelves->mutex);
              shelves->recent.emplace(capacity, std::move(block));
            }
          }};
}

void BufferPool::Trim() {
  const std::scoped_lock lock(shelves_->mutex);
  shelves_->older = std::exchange(shelves_->recent, {});
}

}  // namespace tandem::internal
