// Writing JSON, and reading JSON that nobody vouches for. A reader throws with
// a message that names the field.

#ifndef TANDEM_TENSORDICT_ENCODING_JSON_H_
#define TANDEM_TENSORDICT_ENCODING_JSON_H_

#include <c10/util/DimVector.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nlohmann/json.hpp"

namespace tandem::internal {

using Json = nlohmann::json;

inline constexpr size_t kMaxJsonBytes = size_t{64} << 20;
inline constexpr int kMaxJsonDepth = 128;

// Objects come back sorted, so `order`, if given, receives the outermost one's
// keys as they were written. A key that is there twice is an error.
Json ParseJson(std::string_view text, std::vector<std::string>* order = nullptr,
               int max_depth = kMaxJsonDepth);

// Null if `object` is no object, or has nothing under `name`.
const Json& OptionalField(const Json& object, std::string_view name);

// Throws unless the field is there and has this type.
const Json& Field(const Json& object, std::string_view name,
                  Json::value_t type);
const std::string& StringField(const Json& object, std::string_view name);

// `what` names the value in an error.
int64_t AsInteger(const Json& value, std::string_view what);
c10::DimVector AsShape(const Json& value, std::string_view what);

// As a file or a line holds it, with the final newline. Bytes that are no UTF-8
// become U+FFFD.
template <typename AnyJson>
std::string JsonText(const AnyJson& json, int indent = -1) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false,
                   AnyJson::error_handler_t::replace) +
         "\n";
}

// Throws unless `text` can be a JSON string.
void CheckUtf8(std::string_view text);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_ENCODING_JSON_H_
