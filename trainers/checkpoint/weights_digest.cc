#include "tandem/trainers/checkpoint/weights_digest.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "absl/strings/escaping.h"

namespace tandem::internal {

std::string WeightsSha256(const TensorDict& weights) {
  std::vector<TensorDict::Leaf> leaves = weights.Leaves();
  std::ranges::sort(leaves, {}, &TensorDict::Leaf::first);

  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);
  bool ok = hash != nullptr &&
            EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr) == 1;
  for (const auto& [key, tensor] : leaves) {
    const at::Tensor host = tensor.detach().cpu().contiguous();
    ok = ok && EVP_DigestUpdate(hash.get(), host.const_data_ptr(),
                                host.nbytes()) == 1;
  }
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  TORCH_CHECK(ok && EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr) == 1,
              "OpenSSL cannot compute a SHA-256");
  return absl::BytesToHexString(std::string(digest.begin(), digest.end()));
}

}  // namespace tandem::internal
