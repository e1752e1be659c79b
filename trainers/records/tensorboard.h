// The bytes of a TensorBoard event file: TFRecords, each of which holds one
// Event as a protocol buffer.

#ifndef TANDEM_TRAINERS_RECORDS_TENSORBOARD_H_
#define TANDEM_TRAINERS_RECORDS_TENSORBOARD_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>

namespace tandem::internal {

// What a file starts with. TensorBoard then forgets what earlier files of the
// folder say about `first_step` and later ones.
std::string EventFileStart(double unix_seconds, int64_t first_step);

std::string ScalarsEvent(
    double unix_seconds, int64_t step,
    std::span<const std::pair<std::string, float>> scalars);

// For the table in TensorBoard's HParams tab.
std::string HyperparametersEvent(
    double unix_seconds, int64_t step,
    const std::map<std::string, std::string>& values);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_TENSORBOARD_H_
