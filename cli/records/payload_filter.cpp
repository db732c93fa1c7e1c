#include "cli/records/payload_filter.h"

#include "cli/records/fields.h"
#include "formats/jose/token.h"

namespace gpusign {
namespace {

class PayloadFilter : public Handler {
 public:
  explicit PayloadFilter(std::unique_ptr<Handler> verifier) : verifier_(std::move(verifier)) {}

  void begin(BatchBuilder& batch) override { verifier_->begin(batch); }
  [[nodiscard]] bool is_filter() const override { return true; }
  FastPath* fast_path() override { return verifier_->fast_path(); }

  size_t prepare(PendingRecord& record, BatchBuilder& batch) override {
    return verifier_->prepare(record, batch);
  }

  void conclude(PendingRecord& record, const BatchBuilder& batch) override {
    verifier_->conclude(record, batch);
    if (record.ok() && read_message(record, batch) &&
        message_.find('\n') != std::string_view::npos) {
      record.fail(Reason::kUnsupported,
                  "the message holds a line feed, so --payloads cannot write it as one line");
    }
  }

  void render(const PendingRecord& record, const BatchBuilder& /*batch*/, Page& page) override {
    page.count(record);
    if (record.ok()) {
      page.writer.add_text(message_);
    } else if (!record.is_error()) {
      page.errors.push_back(record.detail + std::string(name_of(record.reason)));
    }
  }

 private:
  // On the fast path the item has the message as it is. Any other item may have only a digest.
  bool read_message(PendingRecord& record, const BatchBuilder& batch) {
    if (!record.token.empty()) {
      message_ = jose::decode(jose::Token(record.token).payload, payload_);
      return true;
    }
    if (record.is_fast) {
      const Item& item = record.items.front();
      decoded_ = batch.decoded(item.message, item.message_coding).value();
      message_ = as_text(decoded_);
      return true;
    }
    Fields fields;
    fields.read(record, Operation::kVerify);
    if (fields.message == nullptr || fields.message->field == Field::kFile) {
      return record.fail(Reason::kUnsupported,
                         "the record does not hold its message, so --payloads cannot write it");
    }
    if (!decoder_.decode(*fields.message, record)) return false;
    message_ = decoder_.text();
    return true;
  }

  const std::unique_ptr<Handler> verifier_;
  std::vector<uint8_t> decoded_;
  std::string payload_;
  Decoder decoder_;
  std::string_view message_;  // That of the record that was concluded last.
};

}  // namespace

std::unique_ptr<Handler> make_payload_filter(std::unique_ptr<Handler> verifier) {
  return std::make_unique<PayloadFilter>(std::move(verifier));
}

}  // namespace gpusign
