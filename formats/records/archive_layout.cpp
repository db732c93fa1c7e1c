#include "formats/records/archive_layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>

static_assert(XXH_VERSION_NUMBER >= 800, "XXH3 gave other values before xxHash 0.8");

namespace gpusign::archive {

uint64_t hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t check_of(const Header& header) {
  return hash(bytes_of(header).substr(0, offsetof(Header, check)));
}

std::string opening() {
  Opening fields = {{}, kVersion, 0};
  kMagic.copy(fields.magic.data(), fields.magic.size());
  return std::string(bytes_of(fields));
}

std::string trailer(uint64_t records, uint64_t checksum) {
  Header header = {.tag = kTrailerTag, .records_before = records, .checksum = checksum};
  header.check = check_of(header);
  return std::string(bytes_of(header));
}

}  // namespace gpusign::archive
