// Compression that is not read, so that a refusal can name it; and zstd around a small file.
#pragma once

#include "formats/io/source.h"
#include "formats/text/encoding.h"
#include "gpu/base/secret.h"

namespace gpusign {

// Each throws InputDamage if the input begins as gzip, xz, bzip2 or zip does.
void refuse_foreign_compression(Source& source);
void refuse_foreign_compression(Bytes content);

// Nothing if `content` is not zstd. It stops a little past `limit`, and may throw InputDamage.
std::optional<SecretBytes> decompress(Bytes content, size_t limit);

}  // namespace gpusign
