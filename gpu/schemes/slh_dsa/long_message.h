#pragma once

#include "gpu/kernel/scheme.h"
#include "gpu/schemes/slh_dsa/params.h"

namespace gpusign::slh_dsa {

// SLH-DSA's Scheme::digest: hashes a long message on the host, and writes a LongMessage.
bool digest_long_message(Params p, const DigestRequest& request,
                         std::span<uint8_t, kMaxDigestBytes> out);

}  // namespace gpusign::slh_dsa
