// Shorthand for building batches.
#pragma once

#include <string>

#include "gpu/api/stateful.h"
#include "gpu/text/encoding.h"

namespace gpusign::test {

using ByteString = std::vector<uint8_t>;

inline KeyPair seeded_key(const Algorithm& algorithm, int number) {
  const std::array<uint8_t, kSeedBytes> seed = {static_cast<uint8_t>(number)};
  return generate_key_pair(algorithm, seed);
}

inline uint32_t add_key(Batch& batch, const Algorithm& algorithm, Bytes encoded,
                        uint64_t cache_id = 0) {
  batch.keys.push_back({&algorithm, batch.add(encoded), cache_id, false, {}, false});
  return static_cast<uint32_t>(batch.keys.size() - 1);
}

// A stateful signer is taken to have a throw-away key.
inline Item& add_item(Batch& batch, uint32_t key, Bytes message, Bytes signature = {}) {
  Item& item = batch.items.emplace_back();
  item.key = key;
  item.message = batch.add(message);
  item.signature = batch.add(signature);
  if (batch.operation == Operation::kSign && key < batch.keys.size() &&
      batch.keys[key].algorithm->stateful()) {
    give_throwaway_leaf(batch, item);
  }
  return item;
}

inline ByteString signature_of(const Batch& batch, size_t item) {
  const Bytes bytes = batch.output_at(batch.items.at(item).signature);
  return {bytes.begin(), bytes.end()};
}

inline ByteString from_hex(std::string_view text) {
  ByteString bytes(text.size() + 1);
  bytes.resize(decode_hex(text, bytes.data()).value());
  return bytes;
}

}  // namespace gpusign::test
