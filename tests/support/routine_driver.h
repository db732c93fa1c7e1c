// For comparing vector code with scalar code, on seeded input.
#pragma once

#include <random>

#include "gpu/kernel/scheme.h"
#include "tests/support/batches.h"
#include "tests/support/targets.h"

namespace gpusign::test {

inline constexpr int kDriverKeys = 3;

// Runs a routine on waves in which task i has key i % kDriverKeys, and a message and context of its
// own.
class RoutineDriver {
 public:
  RoutineDriver(const Algorithm& algorithm, const Routine& routine,
                const std::vector<ByteString>& keys)
      : algorithm_(algorithm), routine_(routine), text_(1024), outcomes_(keys.size()) {
    std::generate(text_.begin(), text_.end(), std::mt19937(1));
    for (const ByteString& key : keys) {
      memory_.push_back(device_->allocate(std::max(routine.key_bytes, key.size())));
      std::ranges::copy(key, memory_.back().get());
      key_tasks_.push_back({key.data(), memory_.back().get(), nullptr});
    }
    if (routine.expand == nullptr) return;
    routine.expand(nullptr,
                   {key_tasks_.data(), outcomes_.data(), static_cast<uint32_t>(keys.size())});
  }

  // Signs into the signatures that are empty, or verifies them all.
  void run(std::vector<ByteString>& signatures, bool deterministic = false) {
    const auto count = static_cast<uint32_t>(signatures.size());
    const bool framed = algorithm_.features.context;
    std::vector<Task> tasks;
    for (uint32_t i = 0; i < count; ++i) {
      const size_t size = signatures[i].empty() ? algorithm_.signature_bytes : signatures[i].size();
      signatures[i].resize(Batch::padded(size));
      tasks.push_back({.key = key_tasks_[i % kDriverKeys].expanded,
                       .message = &text_[8 * i],
                       .context = &text_[512],
                       .signature = signatures[i].data(),
                       .message_size = static_cast<uint16_t>(i * 71 % 500),
                       .signature_size = static_cast<uint16_t>(size),
                       .context_size = static_cast<uint8_t>(framed ? i * 51 : 0),
                       .form = algorithm_.form,
                       .prehashed = framed && i % 4 == 1,
                       .digested = i % 5 == 2});
    }
    outcomes_.resize(count);
    const DeviceMemory scratch = device_->allocate(routine_.scratch_for(count));
    const ChaChaKey secret = {7};
    routine_.run(nullptr,
                 {tasks.data(), outcomes_.data(), scratch.get(), count, &secret, 9, deterministic});
    for (uint32_t i = 0; i < count; ++i) {
      const bool accepted = outcomes_[i].result == Result::kAccepted;
      signatures[i].resize(accepted ? outcomes_[i].signature_size : tasks[i].signature_size);
    }
  }

  // For each key at first, and then for each task of the last wave.
  [[nodiscard]] std::vector<bool> accepted() const {
    std::vector<bool> all;
    all.reserve(outcomes_.size());
    for (const Outcome outcome : outcomes_) all.push_back(outcome.result == Result::kAccepted);
    return all;
  }

 private:
  const Algorithm& algorithm_;
  Routine routine_;
  std::unique_ptr<Device> device_ = open_device(Target::kCpu);
  ByteString text_;
  std::vector<DeviceMemory> memory_;
  std::vector<KeyTask> key_tasks_;
  std::vector<Outcome> outcomes_;
};

// Seeded keys, as the instruction set in use makes them.
struct SeededKeys {
  explicit SeededKeys(const Algorithm& algorithm) {
    for (int i = 0; i < kDriverKeys; ++i) {
      const KeyPair pair = seeded_key(algorithm, i);
      secret.emplace_back(pair.secret_key.begin(), pair.secret_key.end());
      open.push_back(pair.public_key);
    }
  }
  bool operator==(const SeededKeys&) const = default;

  std::vector<ByteString> secret;
  std::vector<ByteString> open;
};

}  // namespace gpusign::test
