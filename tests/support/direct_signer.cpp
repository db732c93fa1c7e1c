#include "tests/support/direct_signer.h"

#include "gpu/kernel/host_launcher.h"
#include "tests/support/emulated_warp.h"
#include "tests/support/vector_parts.h"

namespace gpusign::test {

ReplayKernels replay_kernels(Target target) {
#ifdef GPUSIGN_WITH_CUDA
  if (target == Target::kGpu) return cuda_replay_kernels();
#endif
  if (target == Target::kCpu) return make_replay_kernels<HostLauncher>();
  return is_cpu(target) ? vector_parts(target).falcon : make_replay_kernels<EmulatedLauncher>();
}

DirectSigner::DirectSigner(Device& device, const Routine& routine, const Algorithm& algorithm,
                           Bytes secret_key)
    : device_(device),
      routine_(routine),
      algorithm_(algorithm),
      key_(device, routine.key_bytes),
      stream_(device.open_stream()) {
  const DeviceArray encoded(device, secret_key);
  if (algorithm.scheme->recover_public_key != nullptr) {
    ByteString start(routine.key_bytes);
    algorithm.scheme->recover_public_key(secret_key,
                                         std::span(start).last(algorithm.public_key_bytes));
    key_.write(start.data());
  }
  const KeyTask task = {encoded.address(), key_.address(), nullptr};
  const DeviceArray tasks(device, std::span(&task, 1));
  const DeviceArray outcome(device, sizeof(Outcome));
  routine.expand(stream_->queue(), {tasks.address<KeyTask>(), outcome.address<Outcome>(), 1});
  stream_->wait();
  EXPECT_EQ(outcome.read<Outcome>().front().result, Result::kAccepted);
}

std::vector<DirectSigner::Attempt> DirectSigner::sign(Bytes message, uint32_t count,
                                                      std::span<const std::byte> secret,
                                                      Framing framing, Bytes context) {
  const size_t room = Batch::padded(algorithm_.signature_bytes);
  const DeviceArray text(device_, message);
  const DeviceArray label(device_, context);
  const DeviceArray coins(device_, secret);
  const DeviceArray signatures(device_, Bytes(ByteString(count * room)));
  const DeviceArray outcomes(device_, count * sizeof(Outcome));
  const DeviceArray scratch(device_, routine_.scratch_for(count));
  std::vector<Task> list;
  list.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    list.push_back({key_.address(), text.address(), label.address(),
                    signatures.address() + i * room, static_cast<uint16_t>(message.size()),
                    static_cast<uint16_t>(algorithm_.signature_bytes),
                    static_cast<uint8_t>(context.size()), algorithm_.form,
                    framing == Framing::kPrehashed, framing == Framing::kMu});
  }
  const DeviceArray tasks(device_, std::span<const Task>(list));
  routine_.run(stream_->queue(), {tasks.address<Task>(), outcomes.address<Outcome>(),
                                  scratch.address(), count, coins.address<ChaChaKey>(), 0, false});
  stream_->wait();

  const ByteString bytes = signatures.read<uint8_t>();
  std::vector<Attempt> attempts;
  for (const Outcome outcome : outcomes.read<Outcome>()) {
    const uint8_t* start = &bytes[attempts.size() * room];
    const size_t size = outcome.result == Result::kAccepted ? outcome.signature_size : room;
    attempts.push_back({outcome.result, {start, start + size}});
  }
  return attempts;
}

}  // namespace gpusign::test
