// Drives a batch's items through a device's kernels. Both back ends use it, so grouping by scheme,
// key expansion, long messages, retries and the self-check are written once.
#pragma once

#include <mutex>

#include "gpu/api/engine.h"
#include "gpu/runtime/key_cache.h"
#include "gpu/runtime/text_decoder.h"

namespace gpusign {

// Makes every item pending and gives each result its place in the output. Call it before running.
void lay_out_results(Batch& batch);

// The bounds of a wave: the items of one scheme whose kernels are launched together.
struct WaveLimits {
  uint32_t tasks;
  size_t scratch_bytes;  // For the tasks of a wave, and for its keys that are not in the cache.
  size_t most_scratch_bytes = 0;  // What the scratch grows to if it proves too small for a wave.
};

// What the runners on one device share.
struct DeviceState {
  DeviceState(EngineContext& run, std::unique_ptr<Device> opened, size_t key_cache_bytes);

  EngineContext& context;
  std::unique_ptr<Device> device;
  DeviceMemory secret;
  KeyCache key_cache;
  std::mutex growth_mutex;  // Held to grow a scratch, so that two do not claim the same memory.
};

// Runs items in waves on one stream, with its own scratch memory. One thread uses it at a time.
class WaveRunner {
 public:
  // A batch, with its buffers as the device addresses them.
  struct Work {
    // Queues the batch's text_hashes, which must come before run().
    void hash_text(Device& device, Queue queue) const;

    Batch& batch;
    uint8_t* input;
    uint8_t* output;
    const uint8_t* text;  // Null if it has none.
  };

  // At most `runners` share the state.
  WaveRunner(DeviceState& state, WaveLimits limits, size_t runners);

  Stream& stream() { return *stream_; }

  // Gives a status to items [first, last). Signatures are left in the device's output.
  void run(const Work& work, size_t first, size_t last);

 private:
  // An array in pinned memory, and its copy on the device.
  template <class T>
  struct Mirrored {
    T* host;
    T* device;
  };
  using Digest = std::array<uint8_t, kMaxDigestBytes>;

  struct WaveKey {
    uint32_t index;  // in the batch
    uint8_t* expanded;
    std::optional<KeyCache::Lease> lease;
    bool sound;
  };

  void set_aside_busy(const Batch& batch, const Routine& routine);
  void run_rounds(const Work& work, const Scheme& scheme, const Routine& routine);
  void grow_scratch();
  size_t plan_wave(const Work& work, const Routine& routine, size_t first);
  void add_key(const Work& work, uint32_t index, const Routine& routine);
  void attach_public_keys(const Batch& batch, const Scheme& scheme, const Routine& routine);
  void expand_keys(const Work& work, const Routine& routine);
  void write_tasks(const Work& work, const Scheme& scheme);
  void digest_long_messages(Batch& batch, const Scheme& scheme, uint64_t first_stream);
  void run_wave(const Work& work, const Scheme& scheme, const Routine& routine);
  void download_outcomes(const Batch& batch, uint32_t count);
  void collect_outcomes(Batch& batch);
  void release_keys() noexcept;

  DeviceState& state_;
  WaveLimits limits_;
  const uint32_t max_digests_;
  HostBuffer pinned_;
  DeviceMemory memory_;
  DeviceMemory scratch_;
  TextDecoder decoder_;
  KeyHolder cached_keys_;
  std::unique_ptr<Stream> stream_;
  Mirrored<Task> tasks_{};
  Mirrored<KeyTask> key_tasks_{};
  Mirrored<Outcome> outcomes_{};
  Mirrored<Digest> digests_{};
  bool cramped_ = false;  // Whether the scratch cut the last wave short.
  // The scratch holds the routine's own, then decoded text, and from its end down uncached keys.
  size_t keys_from_ = 0;

  // Each list holds indices of the batch's items.
  std::vector<uint32_t> waiting_;  // of any scheme
  std::vector<uint32_t> round_;    // of the scheme in hand, due for an attempt
  std::vector<uint32_t> busy_;     // of the same scheme, whose keys are worth its busy routine
  std::vector<uint32_t> retries_;
  std::vector<uint32_t> wave_;  // in the order of their tasks

  std::vector<uint32_t> long_tasks_;
  std::vector<uint8_t> public_keys_;  // on their way to the device
  std::vector<WaveKey> keys_;
  std::vector<uint32_t> key_places_;  // For each key of the batch: 1 + its place in keys_, or 0.
  std::vector<uint32_t> key_uses_;    // For each key of the batch: its items in the round.
};

}  // namespace gpusign
