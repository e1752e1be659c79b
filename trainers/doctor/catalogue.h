#ifndef TANDEM_TRAINERS_DOCTOR_CATALOGUE_H_
#define TANDEM_TRAINERS_DOCTOR_CATALOGUE_H_

#include <map>
#include <string>
#include <vector>

namespace tandem::internal {

// What this program has, the user's own registrations included.
struct Catalogue {
  // Builds each transform and algorithm, and each model that one takes by
  // default, to see which options they read. It builds none of the user's
  // environments.
  static Catalogue OfThisProgram();

  // For `tandem list`. `only` names one part, or is empty for all. Throws
  // ArgError for another name.
  std::string AsText(const std::string& only) const;
  std::string AsJson(const std::string& only) const;

  // For each part, its names, each with what is said of it: a transform's
  // options, an algorithm's model, or the defaults that a key can have.
  using Part = std::map<std::string, std::vector<std::string>>;
  Part environments;
  Part transforms;
  Part models;
  Part algorithms;
  Part keys;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_DOCTOR_CATALOGUE_H_
