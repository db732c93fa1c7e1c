// What the targets for signatures and keys share: reading an input, and calling a scheme.
#pragma once

#include <algorithm>

#include "gpu/api/engine.h"
#include "gpu/cpu/host_device.h"
#include "gpu/kernel/scheme.h"
#include "tests/fuzz/targets.h"
#include "tests/support/batches.h"

namespace gpusign::fuzz {

using test::ByteString;

inline constexpr std::array<uint8_t, 8> kMessage = {'a', ' ', 'r', 'e', 'c', 'o', 'r', 'd'};

// Zero once the input has run out.
inline size_t take_number(std::string_view& input, size_t bytes) {
  size_t number = 0;
  for (; bytes > 0 && !input.empty(); --bytes, input.remove_prefix(1)) {
    number = number << 8 | static_cast<uint8_t>(input.front());
  }
  return number;
}

// An edit is a kind, a place, a count and a byte. Runs of one byte make the extreme coefficients.
inline void apply_edits(std::string_view edits, ByteString& bytes) {
  while (!edits.empty()) {
    const size_t kind = take_number(edits, 1) % 4;
    const auto place = bytes.begin() + static_cast<ptrdiff_t>(take_number(edits, 2) % bytes.size());
    const size_t count = take_number(edits, 1);
    const auto byte = static_cast<uint8_t>(take_number(edits, 1));
    const size_t room = bytes.end() - place;
    if (kind == 0) *place ^= byte;
    if (kind == 1) std::fill_n(place, std::min(count, room), byte);
    if (kind == 2) std::fill_n(place, std::min(count * count, room), byte);
    if (kind == 3) std::rotate(place, place + static_cast<ptrdiff_t>(count % room), bytes.end());
  }
}

inline Engine& engine() {
  static EngineContext context(1, ChaChaKey{});
  static const auto cpu = make_cpu_engine(context);
  return *cpu;
}

// Empty if the key is refused.
inline ByteString sign(const Algorithm& algorithm, Bytes secret_key) {
  Batch batch;
  test::add_item(batch, test::add_key(batch, algorithm, secret_key), kMessage);
  engine().process(batch);
  return test::signature_of(batch, 0);
}

inline Status verify(const Algorithm& algorithm, Bytes public_key, Bytes signature) {
  Batch batch;
  batch.operation = Operation::kVerify;
  test::add_item(batch, test::add_key(batch, algorithm, public_key), kMessage, signature);
  engine().process(batch);
  return batch.items.front().status;
}

// With no more room than kernels are promised, so that ASan sees what a batch's buffers would hide.
inline DeviceMemory copy_alone(Bytes bytes) {
  DeviceMemory memory = HostDevice().allocate(Batch::padded(bytes.size()));
  std::fill_n(memory.get(), Batch::padded(bytes.size()), 0xff);
  std::ranges::copy(bytes, memory.get());
  return memory;
}

inline Status verify_alone(const Routine& routine, Bytes public_key, Bytes signature,
                           Bytes context = {}) {
  DeviceMemory key = copy_alone(public_key);
  Outcome outcome = {Result::kUnfinished, 0};
  if (routine.expand != nullptr) {
    DeviceMemory expanded = HostDevice().allocate(routine.key_bytes);
    const KeyTask task = {key.get(), expanded.get(), nullptr};
    routine.expand(nullptr, {&task, &outcome, 1});
    if (outcome.result != Result::kAccepted) return Status::kBadKey;
    key = std::move(expanded);
  }
  const DeviceMemory encoded = copy_alone(signature);
  const DeviceMemory message = copy_alone(kMessage);
  const DeviceMemory framing = copy_alone(context.empty() ? kMessage : context);
  const DeviceMemory scratch = HostDevice().allocate(routine.scratch_for(1));
  Task task{};
  task.key = key.get();
  task.message = message.get();
  task.context = framing.get();
  task.context_size = static_cast<uint8_t>(context.size());
  task.message_size = kMessage.size();
  task.signature = encoded.get();
  task.signature_size = static_cast<uint16_t>(signature.size());
  outcome = {Result::kUnfinished, 0};
  routine.run(nullptr, {&task, &outcome, scratch.get(), 1, nullptr, 0, false});
  return outcome.result == Result::kAccepted ? Status::kOk : Status::kBadSignature;
}

}  // namespace gpusign::fuzz
