#include "tandem/envs/agents/row_copier.h"

#include <c10/util/accumulate.h>

#include <cstring>

namespace tandem::internal {

RowCopier::RowCopier(const TensorDict& from, const TensorDict& to) {
  for (const auto& [key, target] : to.Leaves()) {
    const at::Tensor source = from.Get(key, at::Tensor());
    if (!source.defined() || target.numel() == 0) continue;
    TORCH_CHECK(source.is_cpu() && target.is_cpu() && source.is_contiguous() &&
                    target.is_contiguous(),
                "with several agents, transforms must leave ", key,
                " on the CPU");
    TORCH_CHECK(source.dtype() == target.dtype() &&
                    source.sizes().slice(from.batch_dims()) ==
                        target.sizes().slice(to.batch_dims()),
                key, " is ", source.dtype(), " ", source.sizes(),
                ", which does not fit ", target.dtype(), " ", target.sizes());
    links_.push_back(
        {source, target, static_cast<const char*>(source.const_data_ptr()),
         static_cast<char*>(target.data_ptr()),
         target.nbytes() / c10::multiply_integers(to.batch_size())});
  }
}

void RowCopier::Copy(Rows from, Rows to) const {
  // Neighbouring rows go in one call.
  for (size_t first = 0, end = 0; first < from.size(); first = end) {
    for (++end; end < from.size() && from[end] == from[end - 1] + 1 &&
                to[end] == to[end - 1] + 1;)
      ++end;
    for (const Link& link : links_) {
      std::memcpy(link.target + to[first] * link.row_bytes,
                  link.source + from[first] * link.row_bytes,
                  (end - first) * link.row_bytes);
    }
  }
}

void RowCopier::CopyAll() const {
  for (const Link& link : links_)
    std::memcpy(link.target, link.source, link.to.nbytes());
}

std::vector<int64_t> EveryRow(int64_t count, int64_t first, int64_t stride) {
  std::vector<int64_t> rows(count);
  for (int64_t i = 0; i < count; ++i) rows[i] = first + i * stride;
  return rows;
}

}  // namespace tandem::internal
