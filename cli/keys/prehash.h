// The hashing of a message for a pre-hash signature, by libcrypto.
#pragma once

#include <memory>

#include "gpu/api/algorithm.h"
#include "gpu/api/prehash.h"
#include "gpu/text/encoding.h"

struct evp_md_ctx_st;

namespace gpusign {

// Hashes one message after another. It starts libcrypto only when it is first used.
class Prehasher {
 public:
  void begin(const Prehash& hash);
  void update(Bytes part);
  PrehashedMessage finish();

 private:
  struct Release {
    void operator()(evp_md_ctx_st* context) const;
  };

  void check(bool succeeded) const;

  const Prehash* hash_ = nullptr;
  std::unique_ptr<evp_md_ctx_st, Release> context_;
};

}  // namespace gpusign
