// Refusal of the compressed formats that are not read, and zstd for a file held in memory.
#pragma once

#include "formats/io/source.h"
#include "gpu/base/secret.h"
#include "gpu/text/encoding.h"

namespace gpusign {

// Throw InputDamage if the input begins as gzip, xz, bzip2 or zip does.
void refuse_foreign_compression(Source& source);
void refuse_foreign_compression(Bytes content);

// `content` decompressed, to one byte past `limit`; nothing if it is not zstd. Throws InputDamage.
std::optional<SecretBytes> decompress(Bytes content, size_t limit);

}  // namespace gpusign
