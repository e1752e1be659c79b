#ifndef TANDEM_BASE_ARG_LISTS_H_
#define TANDEM_BASE_ARG_LISTS_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"

namespace tandem::internal {

// The items of an option such as `[{a: 1}, {a: 2}]`; by default none. Errors
// call them `noun`, and show `example` as one.
std::vector<Args> ListOfSections(const Args& args, std::string_view name,
                                 std::string_view noun,
                                 std::string_view example, size_t most);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_ARG_LISTS_H_
