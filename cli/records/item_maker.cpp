#include "cli/records/item_maker.h"

namespace gpusign {
namespace {

bool fail_length(const Member& member, size_t size, std::string_view what, size_t wanted,
                 PendingRecord& record) {
  return record.fail(Reason::kMalformed, quote_field(member) + " has " + std::to_string(size) +
                                             " bytes, but " + std::string(what) + " has " +
                                             std::to_string(wanted));
}

bool frame_context(const Member& context, PendingRecord& record, Batch& batch, Item& item) {
  if (!decode_into(batch, context, record, item.context)) return false;
  if (item.context.size <= kMaxContextBytes) return true;
  // FIPS 204, algorithms 2 and 3: an error for the signer, and a rejection for the verifier.
  if (batch.operation == Operation::kVerify) return record.fail(Reason::kBadSignature);
  return record.fail(Reason::kTooLarge, "the context has " + std::to_string(item.context.size) +
                                            " bytes; the limit is " +
                                            std::to_string(kMaxContextBytes));
}

}  // namespace

bool can_frame(const Fields& fields, const Algorithm& algorithm) {
  const Features& features = algorithm.features;
  return (fields.context == nullptr || features.context) &&
         (fields.message != nullptr || (fields.digest != nullptr && features.prehash) ||
          (fields.mu != nullptr && features.external_mu));
}

bool ItemMaker::load(const Fields& fields, PendingRecord& record, Batch& batch, Item& item) {
  if (fields.message == nullptr) return true;
  const bool signing = batch.operation == Operation::kSign;
  if (fields.message->field != Field::kFile) {
    if (!decode_into(batch, *fields.message, record, item.message)) return false;
    if (signing) record.fail(screen_message(batch.input_at(item.message)));
    return record.ok();
  }
  if (!decoder_.decode(*fields.message, record)) return false;
  const std::string_view path = decoder_.text();
  const RootFile file = root_.open(path);
  if (!file.descriptor) return record.fail(unreadable_file(path, file.problem));
  if (outputs_.replace({file.status.st_dev, file.status.st_ino})) {
    throw UsageError("refusing to overwrite " + std::string(path) + ": it is a record's \"file\"");
  }

  FileSource source(root_, path, file.status, signing);
  if (!source.is_small()) {
    item.source = &sources_.emplace_back(root_, path, file.status, signing);
    return true;
  }
  item.message = Batch::append(batch.input, file.status.st_size);
  uint8_t* out = batch.input_at(item.message).data();
  const auto copy = [&](Bytes part) { out = std::copy(part.begin(), part.end(), out); };
  return source.read_from(file, copy) || record.fail(source.failure());
}

bool ItemMaker::frame(const Fields& fields, const Algorithm& algorithm, PendingRecord& record,
                      Batch& batch, Item& item) {
  if (!can_frame(fields, algorithm)) {
    if (!check_context(fields, algorithm, record)) return false;
    const Member& stand_in = fields.mu != nullptr ? *fields.mu : *fields.digest;
    return record.fail(
        Reason::kUnsupported,
        std::string(algorithm.name) + " needs the message itself, not " + quote_field(stand_in));
  }
  if (algorithm.features.external_mu && fields.mu != nullptr) {
    return frame_mu(fields, record, batch, item);
  }
  if (!algorithm.features.context) return true;
  const bool prehashed =
      algorithm.features.prehash && (fields.hash != nullptr || fields.digest != nullptr);
  return (!prehashed || frame_prehash(fields, record, batch, item)) &&
         (fields.context == nullptr || frame_context(*fields.context, record, batch, item));
}

bool ItemMaker::frame_mu(const Fields& fields, PendingRecord& record, Batch& batch, Item& item) {
  // μ would prevail, and the signature would then seem to vouch for what it never covered.
  for (const Member* other : {fields.message, fields.digest, fields.hash, fields.context}) {
    if (other != nullptr) return fail_both(*other, *fields.mu, record);
  }
  if (!decoder_.decode(*fields.mu, record)) return false;
  const Bytes mu = decoder_.bytes();
  if (mu.size() != kMuBytes) return fail_length(*fields.mu, mu.size(), "mu", kMuBytes, record);
  item.message = batch.add(mu);
  item.framing = Framing::kMu;
  return true;
}

bool ItemMaker::frame_prehash(const Fields& fields, PendingRecord& record, Batch& batch,
                              Item& item) {
  if (fields.message != nullptr && fields.digest != nullptr) {
    return fail_both(*fields.message, *fields.digest, record);
  }
  if (fields.hash == nullptr) {
    return record.fail(Reason::kMalformed, R"("digest_hex" needs "hash", the name of its hash)");
  }
  if (!decoder_.decode(*fields.hash, record)) return false;
  const Prehash* hash = find_prehash(decoder_.text());
  if (hash == nullptr) {
    return record.fail(Reason::kUnsupported,
                       "unknown hash " + quote_name(decoder_.text()) +
                           R"(; with this key "hash" names a pre-hash, such as "sha2-512")");
  }

  item.framing = Framing::kPrehashed;
  if (fields.digest != nullptr) {
    if (!decoder_.decode(*fields.digest, record)) return false;
    const Bytes digest = decoder_.bytes();
    if (digest.size() != hash->digest_bytes) {
      return fail_length(*fields.digest, digest.size(), hash->name, hash->digest_bytes, record);
    }
    item.message = batch.add(PrehashedMessage(*hash, digest).bytes());
  } else if (item.source != nullptr) {
    // The engine then hashes files in parallel.
    item.source = &sources_.emplace_back(*static_cast<const FileSource*>(item.source), *hash);
  } else {
    hasher_.begin(*hash);
    hasher_.update(batch.input_at(item.message));
    item.message = batch.add(hasher_.finish().bytes());
  }
  return true;
}

}  // namespace gpusign
