// Small facts about shapes, dtypes and devices that containers and specs share.

#ifndef TANDEM_TENSORDICT_LAYOUT_LAYOUT_H_
#define TANDEM_TENSORDICT_LAYOUT_LAYOUT_H_

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>
#include <c10/util/ArrayRef.h>
#include <c10/util/DimVector.h>

#include <numeric>
#include <optional>
#include <string>

namespace tandem::internal {

inline bool StartsWith(c10::IntArrayRef shape, c10::IntArrayRef prefix) {
  return shape.size() >= prefix.size() &&
         shape.slice(0, prefix.size()) == prefix;
}

// `shape` with its first `count` dims replaced by `prefix`.
inline c10::DimVector ReplacePrefix(c10::IntArrayRef shape, size_t count,
                                    c10::IntArrayRef prefix) {
  c10::DimVector result(prefix.begin(), prefix.end());
  result.append(shape.begin() + count, shape.end());
  return result;
}

// Whether something on `actual` is on `wanted`. A device without an index
// stands for any of its type, and the index of a CPU device is ignored, since
// tensors drop it.
inline bool IsOn(c10::Device actual, c10::Device wanted) {
  return actual.type() == wanted.type() &&
         (wanted.is_cpu() || !wanted.has_index() ||
          actual.index() == wanted.index());
}

inline c10::DimVector Without(c10::IntArrayRef size, int64_t dim) {
  c10::DimVector rest(size);
  rest.erase(rest.begin() + dim);
  return rest;
}

// 0, 1, 2, ...
inline c10::DimVector Ascending(int64_t count) {
  c10::DimVector dims(count);
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

// A dim among `dims` batch dims, where a negative one counts from the last.
inline int64_t WrapDim(int64_t dim, int64_t dims) {
  TORCH_CHECK_INDEX(dim >= -dims && dim < dims, "dim ", dim, " is not one of ",
                    dims, " batch dims");
  return dim < 0 ? dim + dims : dim;
}

// As Python spells it, such as "float32".
inline std::string DtypeName(c10::ScalarType dtype) {
  // A string or a view, by libtorch's version.
  std::string name(c10::getDtypeNames(dtype).first);
  return name;
}

inline std::string DeviceName(std::optional<c10::Device> device) {
  return device ? device->str() : "none";
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_LAYOUT_H_
