#include "tandem/trainers/records/record.h"

#include <string>
#include <variant>

#include "nlohmann/json.hpp"

namespace tandem::internal {

std::string RecordAsJson(const Record& record, int indent) {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const auto& [name, value] : record) {
    std::visit([&](const auto& held) { object[name] = held; }, value);
  }
  // Messages may quote bytes that are no UTF-8.
  return object.dump(indent, ' ', /*ensure_ascii=*/false,
                     nlohmann::json::error_handler_t::replace) +
         "\n";
}

}  // namespace tandem::internal
