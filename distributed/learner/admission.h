#ifndef TANDEM_DISTRIBUTED_LEARNER_ADMISSION_H_
#define TANDEM_DISTRIBUTED_LEARNER_ADMISSION_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/net/transport.h"
#include "tandem/distributed/wire/messages.h"

namespace tandem::internal {

// That of the options, unless they would leave a port open by mistake.
absl::StatusOr<Address> ListenAddress(const ActorOptions& options);

// Where a learner listens, and whom it lets in.
class Admission {
 public:
  // Throws for bad options.
  Admission(const ActorOptions& options, int local_rank);

  absl::Status Listen(Transport& transport);

  // After Listen: what actors on any machine dial, and those on this one.
  const Address& advertised() const { return advertised_; }
  const Address& local() const { return address_; }

  // Known only to the actors that this learner starts.
  const std::string& private_token() const { return private_token_; }

  // Whether the peer is one of those, or an error if it may not join at all.
  absl::StatusOr<bool> Check(const Transport& transport, ConnectionId id,
                             const HelloMessage& hello) const;

 private:
  Address address_;
  Address advertised_;
  std::string token_;
  std::string private_token_;
  bool insecure_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_ADMISSION_H_
