#include "gpu/runtime/text_decoder.h"

namespace gpusign {

void TextDecoder::begin(const uint8_t* text, uint8_t* out) {
  wave_ = {};
  used_ = 0;
  if (text == nullptr) return;
  if (!memory_) {
    pinned_.resize(answers_at() + most_tasks_ * sizeof(bool));
    device_.pin(pinned_);
    memory_ = device_.allocate(pinned_.size());
  }
  wave_ = {reinterpret_cast<const TextTask*>(memory_.get()), text, out,
           reinterpret_cast<bool*>(memory_.get() + answers_at()), 0};
}

void TextDecoder::launch(Stream& stream) {
  if (wave_.count == 0) return;
  stream.upload(memory_.get(), tasks(), wave_.count * sizeof(TextTask));
  device_.decode_text(stream.queue(), wave_);
}

void TextDecoder::download(Stream& stream) {
  if (wave_.count != 0) stream.download(answers(), wave_.well_formed, wave_.count * sizeof(bool));
}

}  // namespace gpusign
