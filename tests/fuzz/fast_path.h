// Verifies a manifest in memory, under the keys of tests/data/keyring-v1.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpusign::fuzz {

struct Way {
  bool fast_path;
  std::vector<std::string> keys;  // As -k.
  size_t chunk_bytes = size_t{1} << 20;
  size_t window_bytes = SIZE_MAX;
};

struct Verdicts {
  std::string lines;
  size_t fast_records = 0;
};

// The engine decodes with the kernel that the card runs.
Verdicts verify_manifest(std::string_view manifest, const Way& way);

}  // namespace gpusign::fuzz
