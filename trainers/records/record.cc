#include "tandem/trainers/records/record.h"

#include <string>
#include <variant>

#include "nlohmann/json.hpp"
#include "tandem/tensordict/encoding/json.h"

namespace tandem::internal {

std::string RecordAsJson(const Record& record, int indent) {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const auto& [name, value] : record) {
    std::visit([&](const auto& held) { object[name] = held; }, value);
  }
  return JsonText(object, indent);
}

}  // namespace tandem::internal
