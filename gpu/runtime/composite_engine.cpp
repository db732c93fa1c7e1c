#include "gpu/runtime/composite_engine.h"

#include <algorithm>

#include "gpu/base/stack_wiping.h"
#include "gpu/schemes/classical/classical.h"
#include "gpu/schemes/composite/keys.h"
#include "gpu/schemes/composite/representative.h"

namespace gpusign {
namespace {

// The ML-DSA half of a key keeps its cache_id. The classical half gets this bit as well.
constexpr uint64_t kClassicalHalfBit = uint64_t{1} << 60;
constexpr uint32_t kNone = UINT32_MAX;

// A composite key of the batch.
struct SplitKey {
  const Composite* set = nullptr;  // Null for any other key.
  bool is_sound = false;
  uint32_t ml_dsa = kNone;  // The indices of its halves among the batch's keys.
  uint32_t classical = kNone;
  Slice label;
  Slice method;
  std::optional<composite::SigningKey> signer;
  std::optional<ClassicalKey> verifier;  // If no engine takes the classical half.
};

// An item as it was given, and the indices of the items that stand for it.
struct SplitItem {
  Item given;
  Item decoded;  // With no part in hex or base64.
  uint32_t first = kNone;
  uint32_t classical = kNone;
  Slice representative;
  Slice classical_signature;  // The second half of `decoded`'s.
};

// One batch, while its halves stand in the place of its composite items. They lie after the given
// keys and bytes, in the same buffers.
class SplitBatch {
 public:
  SplitBatch(Batch& batch, WorkerPool& pool)
      : batch_(batch),
        pool_(pool),
        signing_(batch.operation == Operation::kSign),
        input_bytes_(batch.input.size()),
        items_to_follow_(batch.items_to_follow),
        keys_(batch.keys.size()) {}

  void split() {
    pool_.for_each(keys_.size(), [this](size_t i) { load_key(i); });
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (keys_[i].is_sound) add_halves_of_key(i);
    }
    items_.reserve(batch_.items.size());
    for (const Item& item : batch_.items) items_.push_back({item, item, kNone, kNone, {}, {}});
    composite::Representatives representatives(batch_);
    for (SplitItem& item : items_) {
      const SplitKey& key = keys_[item.given.key];
      if (key.set == nullptr) continue;
      item.decoded.status = check_and_decode(key, item.decoded);
      if (item.decoded.status != Status::kPending) continue;
      item.representative = representatives.add(*key.set, item.decoded, key.classical == kNone);
    }
    representatives.finish(pool_);

    batch_.items.clear();
    for (SplitItem& item : items_) add_halves_of_item(item);
    batch_.items_to_follow =
        items_to_follow_ * batch_.items.size() / std::max<size_t>(items_.size(), 1);
  }

  // Gives the items their results, and the batch its old shape.
  void join() {
    for (SplitItem& item : items_) take_results(item);
    if (signing_) {
      sign_classical_halves();
    } else {
      verify_classical_halves();
    }
    batch_.items.clear();
    for (const SplitItem& item : items_) batch_.items.push_back(item.given);
    batch_.keys.resize(keys_.size());
    batch_.text_hashes = {};
    batch_.input.resize(input_bytes_);
    batch_.items_to_follow = items_to_follow_;
  }

 private:
  void load_key(size_t index) {
    const Algorithm& algorithm = *batch_.keys[index].algorithm;
    const Bytes encoded = batch_.input_at(batch_.keys[index].encoded);
    SplitKey& key = keys_[index];
    key.set = algorithm.composite;
    if (key.set == nullptr) return;
    if (signing_) {
      const StackWipingScope wiping;
      key.signer = composite::SigningKey::load(algorithm, encoded);
      key.is_sound = key.signer.has_value();
    } else if (composite::has_public_key_form(algorithm, encoded)) {
      const bool needs_libcrypto = classical::verifier_of(*key.set->classical) == nullptr;
      if (needs_libcrypto) key.verifier = composite::load_classical_half(*key.set, encoded);
      key.is_sound = !needs_libcrypto || key.verifier;
    }
  }

  uint32_t add_key(const Algorithm& algorithm, Slice encoded, uint64_t cache_id) {
    batch_.keys.push_back({&algorithm, encoded, cache_id, false, {}});
    return static_cast<uint32_t>(batch_.keys.size() - 1);
  }

  void add_halves_of_key(size_t index) {
    SplitKey& key = keys_[index];
    const BatchKey given = batch_.keys[index];
    const Algorithm& ml_dsa = key.set->ml_dsa();
    key.label = batch_.add(as_bytes(key.set->label));
    if (key.signer) {
      key.ml_dsa = add_key(ml_dsa, batch_.add(key.signer->ml_dsa.secret_key), given.cache_id);
      return;
    }
    const auto [first, second] = cut(given.encoded, ml_dsa.public_key_bytes);
    key.ml_dsa = add_key(ml_dsa, first, given.cache_id);
    if (key.verifier) return;
    key.method = batch_.add(key.set->method.as_context());
    key.classical = add_key(*classical::verifier_of(*key.set->classical), aligned_copy(second),
                            given.cache_id != 0 ? given.cache_id | kClassicalHalfBit : 0);
  }

  // Status::kPending if nothing is wrong so far.
  Status check_and_decode(const SplitKey& key, Item& item) {
    if (!key.is_sound) return Status::kBadKey;
    if (item.framing != Framing::kPure || item.has_leaf || item.context.size > kMaxContextBytes ||
        (signing_ && item.is_coded())) {
      return Status::kBadFraming;
    }
    if (signing_) return Status::kPending;
    const Algorithm& algorithm = *batch_.keys[item.key].algorithm;
    if (item.signature_size() <= key.set->ml_dsa().signature_bytes ||
        item.signature_size() > algorithm.signature_bytes) {
      return Status::kBadSignature;
    }
    const std::optional<Coding> message = decode_part(item.message, item.message_coding);
    const std::optional<Coding> signature = decode_part(item.signature, item.signature_coding);
    if (!message || !signature) return Status::kBadSignature;
    item.message_coding = *message;
    item.signature_coding = *signature;
    return Status::kPending;
  }

  // Moves hex or base64 into the input. Gives the part's coding now, or nothing if it is malformed.
  std::optional<Coding> decode_part(Slice& part, Coding coding) {
    if (coding == Coding::kNone || coding == Coding::kBytes) return coding;
    const std::string_view text = as_text({batch_.text->data() + part.offset, part.size});
    part = {Batch::append(batch_.input, text.size()).offset, decoded_size(coding, part.size)};
    if (!decode(coding, text, batch_.input_at(part).data())) return std::nullopt;
    batch_.input.resize(part.offset + Batch::padded(part.size));
    return Coding::kNone;
  }

  uint32_t add_item(const Item& item) {
    batch_.items.push_back(item);
    return static_cast<uint32_t>(batch_.items.size() - 1);
  }

  void add_halves_of_item(SplitItem& item) {
    const SplitKey& key = keys_[item.given.key];
    if (key.set == nullptr) item.first = add_item(item.given);
    if (key.set == nullptr || item.decoded.status != Status::kPending) return;
    Item half;
    half.key = key.ml_dsa;
    half.message = item.representative;
    half.context = key.label;
    half.signature_coding = item.decoded.signature_coding;
    if (!signing_) {
      std::tie(half.signature, item.classical_signature) =
          cut(item.decoded.signature, key.set->ml_dsa().signature_bytes);
    }
    item.first = add_item(half);
    if (key.classical == kNone) return;
    half.key = key.classical;
    half.context = key.method;
    half.signature =
        half.is_coded() ? item.classical_signature : aligned_copy(item.classical_signature);
    item.classical = add_item(half);
  }

  void take_results(SplitItem& item) {
    Item& given = item.given;
    given.status = item.first != kNone ? batch_.items[item.first].status : item.decoded.status;
    if (signing_) {
      given.signature = item.first != kNone ? batch_.items[item.first].signature : Slice{};
    }
    if (item.classical == kNone) return;
    const Status other = batch_.items[item.classical].status;
    if (other != Status::kOk) given.status = other;
  }

  // The items that have a good ML-DSA half, and whose other half is for libcrypto.
  std::vector<SplitItem*> left_to_libcrypto() {
    std::vector<SplitItem*> left;
    for (SplitItem& item : items_) {
      const SplitKey& key = keys_[item.given.key];
      if (item.given.status == Status::kOk && (key.signer || key.verifier)) left.push_back(&item);
    }
    return left;
  }

  void verify_classical_halves() {
    const std::vector<SplitItem*> left = left_to_libcrypto();
    pool_.for_each(left.size(), [&](size_t i) {
      SplitItem& item = *left[i];
      const SplitKey& key = keys_[item.given.key];
      const ClassicalKey::Answer answer = key.verifier.value().verify(
          key.set->method, batch_.input_at(item.representative),
          batch_.decoded(item.classical_signature, item.decoded.signature_coding).value());
      if (answer != ClassicalKey::Answer::kValid) item.given.status = Status::kBadSignature;
    });
  }

  void sign_classical_halves() {
    for (size_t i = 0; i < keys_.size(); ++i) {
      BatchKey& given = batch_.keys[i];
      const std::optional<composite::SigningKey>& signer = keys_[i].signer;
      if (!signer || !given.wants_public_key) continue;
      std::ranges::copy(signer->public_key, batch_.output.data() + given.public_key.offset);
    }
    const std::vector<SplitItem*> left = left_to_libcrypto();
    for (SplitItem* item : left) {
      const size_t most = batch_.keys[item->given.key].algorithm->signature_bytes;
      item->given.signature = Batch::append(batch_.output, most);
    }
    pool_.for_each(left.size(), [&](size_t i) {
      const StackWipingScope wiping;
      SplitItem& item = *left[i];
      const Bytes first = batch_.output_at(batch_.items[item.first].signature);
      const SecretBytes second =
          keys_[item.given.key].signer.value().classical.sign(batch_.input_at(item.representative));
      Slice& whole = item.given.signature;
      if (second.empty() || first.size() + second.size() > whole.size) {
        throw EngineError("a new signature failed its self-check and was withheld");
      }
      std::ranges::copy(second, std::ranges::copy(first, batch_.output.data() + whole.offset).out);
      whole.size = static_cast<uint32_t>(first.size() + second.size());
    });
  }

  static std::pair<Slice, Slice> cut(Slice slice, size_t at) {
    const auto size = static_cast<uint32_t>(at);
    return {{slice.offset, size}, {slice.offset + size, slice.size - size}};
  }

  // Kernels load whole words.
  Slice aligned_copy(Slice slice) {
    const Slice copy = Batch::append(batch_.input, slice.size);
    std::ranges::copy(batch_.input_at(slice), batch_.input_at(copy).begin());
    return copy;
  }

  Batch& batch_;
  WorkerPool& pool_;
  const bool signing_;
  const size_t input_bytes_;
  const uint64_t items_to_follow_;
  std::vector<SplitKey> keys_;    // In step with the given keys,
  std::vector<SplitItem> items_;  // and these with the given items.
};

class CompositeEngine : public Engine {
 public:
  CompositeEngine(std::unique_ptr<Engine> inner, WorkerPool& pool)
      : inner_(std::move(inner)), pool_(pool) {}

  Backend process(Batch& batch) override {
    // An outer engine's split leaves the composite keys in the batch, but gives them no items.
    const auto is_composite = [&](const Item& item) {
      return batch.keys[item.key].algorithm->composite != nullptr;
    };
    if (std::ranges::none_of(batch.items, is_composite)) return inner_->process(batch);
    SplitBatch halves(batch, pool_);
    halves.split();
    const Backend backend = inner_->process(batch);
    halves.join();
    return backend;
  }

 private:
  std::unique_ptr<Engine> inner_;
  WorkerPool& pool_;
};

}  // namespace

std::unique_ptr<Engine> with_composites(std::unique_ptr<Engine> inner, WorkerPool& pool) {
  return std::make_unique<CompositeEngine>(std::move(inner), pool);
}

}  // namespace gpusign
