#include "tandem/distributed/net/buffer_pool.h"

#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "tandem/base/bytes.h"

namespace tandem::internal {
namespace {

// Large blocks come in multiples of this, so that payloads of nearly one size
// share them.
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

  Block Take(size_t size) {
    const std::scoped_lock lock(mutex);
    auto node = recent.extract(size);
    if (node.empty()) node = older.extract(size);
    return node.empty() ? Allocate(size) : std::move(node.mapped());
  }
};

std::shared_ptr<char> BufferPool::Take(size_t size) {
  if (size < kLarge) return Allocate(size);
  size = (size + kLarge - 1) / kLarge * kLarge;
  if (shelves_ == nullptr) shelves_ = std::make_shared<Shelves>();
  return {shelves_->Take(size).release(),
          [size, pool = std::weak_ptr(shelves_)](char* bytes) {
            Block block(bytes);
            if (const std::shared_ptr<Shelves> shelves = pool.lock()) {
              const std::scoped_lock lock(shelves->mutex);
              shelves->recent.emplace(size, std::move(block));
            }
          }};
}

void BufferPool::Trim() {
  if (shelves_ == nullptr) return;
  const std::scoped_lock lock(shelves_->mutex);
  shelves_->older = std::exchange(shelves_->recent, {});
}

}  // namespace tandem::internal
