// Has a device decode the coded items of a wave into its scratch, ahead of the scheme's kernels.
#pragma once

#include "gpu/runtime/device.h"

namespace gpusign {

// Belongs to one WaveRunner.
class TextDecoder {
 public:
  TextDecoder(Device& device, uint32_t most_tasks) : device_(device), most_tasks_(most_tasks) {}

  // The most scratch that an item takes. One with an overlong signature gets no task.
  static size_t room_for(const Item& item) {
    constexpr uint32_t kLongestSignatureText = 100000;  // SLH-DSA-256f, in hex.
    if (!item.is_coded()) return 0;
    return Batch::padded(item.message.size) +
           Batch::padded(std::min(item.signature.size, kLongestSignatureText));
  }

  // Starts a wave. Both are addresses on the device.
  void begin(const uint8_t* text, uint8_t* out);

  // Points a coded item's task at the places where its parts will be.
  void add(const Item& item, Task& task) {
    TextTask& parts = tasks()[wave_.count++];
    parts = {place(item.message, item.message_coding),
             place(item.signature, item.signature_coding)};
    if (item.message_coding != Coding::kNone) task.message = wave_.out + parts[0].out;
    if (item.signature_coding != Coding::kNone) task.signature = wave_.out + parts[1].out;
  }

  // Queues the decoding, and the download of its answers.
  void launch(Stream& stream);
  void download(Stream& stream);

  // Once the stream is done: the answer for the nth item that was added.
  [[nodiscard]] bool well_formed(uint32_t nth) const { return answers()[nth]; }

 private:
  TextPart place(Slice slice, Coding coding) {
    const uint32_t size = coding == Coding::kNone ? 0 : slice.size;
    const uint32_t out = used_;
    used_ += static_cast<uint32_t>(Batch::padded(size));
    return {slice.offset, out, size & 0xffffff, coding};
  }

  [[nodiscard]] size_t answers_at() const { return most_tasks_ * sizeof(TextTask); }
  [[nodiscard]] TextTask* tasks() const { return reinterpret_cast<TextTask*>(pinned_.data()); }
  [[nodiscard]] bool* answers() const {
    return reinterpret_cast<bool*>(pinned_.data() + answers_at());
  }

  Device& device_;
  const uint32_t most_tasks_;
  HostBuffer pinned_;    // The tasks, and then the answers.
  DeviceMemory memory_;  // Their copy. Both are made for the first batch that has text.
  TextWave wave_ = {};
  uint32_t used_ = 0;  // Of wave_.out.
};

}  // namespace gpusign
