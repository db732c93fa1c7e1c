// The unit of work that an engine takes: any mix of algorithms, keys and message lengths.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gpu/api/algorithm.h"
#include "gpu/base/host_buffer.h"
#include "gpu/text/coding.h"

namespace gpusign {

// The result of one item.
enum class Status : uint8_t {
  kPending,
  kOk,            // Signed and self-checked, or found valid.
  kBadSignature,  // Invalid, or of the wrong length or encoding.
  kBadKey,
  kUnreadable,  // The item's MessageSource failed.
  kBadFraming,  // The key's algorithm does not take the item's framing or context.
};

// What an item's message is (FIPS 204, sections 5.2, 5.4 and 6.2).
enum class Framing : uint8_t {
  kPure,
  kPrehashed,  // The DER of a hash's OID, then the message's digest under that hash.
  kMu,         // ML-DSA's μ, which already covers key and context. Never from a MessageSource.
};

inline constexpr size_t kMaxContextBytes = 255;
inline constexpr size_t kMuBytes = 64;
// The longest message that a kernel hashes. One GPU thread does that while its whole wave waits.
inline constexpr size_t kLongestSentMessage = size_t{16} << 10;

// A place in one of a batch's buffers.
struct Slice {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// A part of a batch's text to hash, and the place in its input for the digest. That has the size of
// SHA-256's or of SHA-512's, which chooses between them.
struct TextHash {
  Slice message;  // At most kLongestSentMessage.
  Slice digest;
};

// A message that is not held in memory. A signer that retries reads it again.
class MessageSource {
 public:
  using Sink = std::function<void(std::span<const uint8_t>)>;
  virtual ~MessageSource() = default;
  // Passes the whole message to `sink`, in order. False if that failed. Called from any thread.
  virtual bool read(const Sink& sink) = 0;
};

// A key that items of a batch refer to.
struct BatchKey {
  const Algorithm* algorithm = nullptr;
  Slice encoded;  // The secret key for signing, the public key for verifying.
  // Nonzero if the key will come again. An engine takes keys with equal ids to be the same key.
  uint64_t cache_id = 0;
  bool wants_public_key = false;    // Asks for `public_key`. Only in signing, with no cache_id.
  Slice public_key;                 // In the output, if wanted and some item of the key is kOk.
  bool public_key_claimed = false;  // The engine's flag, so that only one thread writes it.
};

// One message to sign, or one signature to verify.
struct Item {
  [[nodiscard]] bool is_coded() const {
    return message_coding != Coding::kNone || signature_coding != Coding::kNone;
  }
  // In bytes, once they are decoded.
  [[nodiscard]] uint32_t message_size() const { return decoded_size(message_coding, message.size); }
  [[nodiscard]] uint32_t signature_size() const {
    return decoded_size(signature_coding, signature.size);
  }

  uint32_t key = 0;  // An index into Batch::keys.
  Slice message;
  Slice signature;  // In the input for verifying. Signing puts it in the output, if kOk.
  Slice context;
  Framing framing = Framing::kPure;
  Status status = Status::kPending;
  bool has_leaf = false;  // Set by give_leaf(): `context` holds the leaf that signs this item.
  // With a coding, that slice is in Batch::text, and the signature is bad if it does not decode.
  // Only for verifying a message of at most kLongestSentMessage.
  Coding message_coding : 4 = Coding::kNone;
  Coding signature_coding : 4 = Coding::kNone;
  MessageSource* source = nullptr;  // Takes the place of `message`.
};
static_assert(sizeof(Item) == 40);

struct Batch {
  virtual ~Batch() = default;

  // A size rounded up to 8-byte words. Kernels load whole words, so no two slices share one.
  static constexpr size_t padded(size_t size) { return (size + 7) & ~size_t{7}; }

  // Makes room at the end of `buffer`, which holds less than 4 GiB.
  static Slice append(HostBuffer& buffer, size_t size);

  Slice add(std::span<const uint8_t> bytes);
  // The slice of bytes that lie in `text`.
  [[nodiscard]] Slice place_in_text(std::span<const uint8_t> bytes) const {
    return {static_cast<uint32_t>(bytes.data() - text->data()),
            static_cast<uint32_t>(bytes.size())};
  }
  virtual void clear();

  [[nodiscard]] std::span<uint8_t> input_at(Slice slice) const {
    return {input.data() + slice.offset, slice.size};
  }
  // A copy of an item's message or signature, decoded on the host. Nothing if it is malformed.
  [[nodiscard]] std::optional<std::vector<uint8_t>> decoded(Slice slice, Coding coding) const;
  [[nodiscard]] std::span<const uint8_t> output_at(Slice slice) const {
    return {output.data() + slice.offset, slice.size};
  }

  // What there is to do: the items, or without any, the text_hashes.
  [[nodiscard]] size_t units() const {
    return items.empty() ? text_hashes.size / sizeof(TextHash) : items.size();
  }

  Operation operation = Operation::kSign;
  bool deterministic = false;  // For signing. Schemes with no such variant ignore it.
  HostBuffer input;
  HostBuffer output;
  HostBuffer* text = nullptr;  // The input file's own bytes, if an item is coded. Not owned.
  // TextHashes in the input, which an engine computes before any item. A card writes the digests to
  // its own copy of the input, and they come back only if the batch has no items.
  Slice text_hashes;
  std::vector<BatchKey> keys;
  std::vector<Item> items;
  uint64_t items_to_follow = 0;  // An estimate of the job's later units, for choosing a back end.
};

}  // namespace gpusign
