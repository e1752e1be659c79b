#ifndef TANDEM_TRAINERS_RECORDS_RECORD_H_
#define TANDEM_TRAINERS_RECORDS_RECORD_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tandem::internal {

// A JSON object. A number that is not finite is written as null.
using Record = std::vector<std::pair<
    std::string,
    std::variant<int64_t, double, std::string, std::map<std::string, double>,
                 std::vector<std::string>,
                 std::vector<std::map<std::string, std::string>>>>>;

// With a line's end. An `indent` of -1 gives one line.
std::string RecordAsJson(const Record& record, int indent);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_RECORD_H_
