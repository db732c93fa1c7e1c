#include "gpu/runtime/wave_runner.h"

#include <algorithm>
#include <utility>

#include "gpu/api/stateful.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

// The most attempts at one signature. One in thirty fails at worst, so more would mean a fault.
constexpr int kMaxAttempts = 64;

constexpr size_t aligned(size_t size) { return (size + 255) & ~size_t{255}; }

bool is_long(const Item& item) {
  return item.source != nullptr || item.message_size() > kLongestSentMessage;
}

bool takes_framing(const Algorithm& algorithm, bool signing, const Item& item) {
  if (item.is_coded() && (signing || is_long(item))) return false;
  const bool needs_leaf = signing && algorithm.stateful();
  if (needs_leaf || item.has_leaf) {
    return needs_leaf && item.has_leaf && item.framing == Framing::kPure &&
           item.context.size == leaf_bytes(algorithm.tree_height);
  }
  const Features& features = algorithm.features;
  if (item.framing == Framing::kMu) {
    return features.external_mu && item.context.size == 0 && item.source == nullptr &&
           item.message_size() == kMuBytes;
  }
  if (item.framing == Framing::kPure && item.context.size == 0) return true;
  if (item.framing == Framing::kPrehashed && !features.prehash) return false;
  return features.context && item.context.size <= kMaxContextBytes;
}

// What the cache calls one expanded form of a key.
uint64_t cache_tag(const Batch& batch, const BatchKey& key, const Routine& routine) {
  return 4 * key.cache_id + (routine.least_uses != 0 ? 2 : 0) +
         (batch.operation == Operation::kSign ? 1 : 0);
}

class MemorySource : public MessageSource {
 public:
  explicit MemorySource(std::span<const uint8_t> bytes) : bytes_(bytes) {}
  bool read(const Sink& sink) override {
    sink(bytes_);
    return true;
  }

 private:
  std::span<const uint8_t> bytes_;
};

void drop_failed_signatures(std::span<Item> items) {
  for (Item& item : items) {
    if (item.status != Status::kOk) item.signature = {};
  }
}

}  // namespace

void lay_out_results(Batch& batch) {
  batch.output.resize(0);
  for (Item& item : batch.items) item.status = Status::kPending;
  if (batch.operation != Operation::kSign) return;
  for (BatchKey& key : batch.keys) {
    key.public_key_claimed = false;
    if (key.wants_public_key) {
      key.public_key = Batch::append(batch.output, key.algorithm->public_key_bytes);
    }
  }
  for (Item& item : batch.items) {
    item.signature = Batch::append(batch.output, batch.keys[item.key].algorithm->signature_bytes);
  }
}

void WaveRunner::Work::hash_text(Device& device, Queue queue) const {
  const auto [offset, size] = batch.text_hashes;
  if (size == 0) return;
  device.hash_text(queue, {reinterpret_cast<const TextHash*>(input + offset), text, input,
                           static_cast<uint32_t>(size / sizeof(TextHash))});
}

DeviceState::DeviceState(EngineContext& run, std::unique_ptr<Device> opened, size_t key_cache_bytes)
    : context(run),
      device(std::move(opened)),
      secret(device->allocate(sizeof(ChaChaKey))),
      key_cache(*device, key_cache_bytes) {
  // The secret is uploaded from a pinned buffer: of unpinned memory the driver would keep a copy.
  HostBuffer staging;
  staging.resize(sizeof(ChaChaKey));
  store_aligned(staging.data(), context.random.expose());
  device->pin(staging);
  const auto stream = device->open_stream();
  stream->upload(secret.get(), staging.data(), staging.size());
  stream->wait();
}

WaveRunner::WaveRunner(DeviceState& state, WaveLimits limits, size_t runners)
    : state_(state),
      limits_(limits),
      max_digests_(std::min(limits.tasks, 2048U)),
      decoder_(*state.device, limits.tasks),
      cached_keys_(state.key_cache, state.key_cache.budget() / 2 / runners) {
  const size_t key_tasks_at = aligned(limits.tasks * sizeof(Task));
  const size_t outcomes_at = key_tasks_at + aligned(limits.tasks * sizeof(KeyTask));
  const size_t digests_at = outcomes_at + aligned(limits.tasks * sizeof(Outcome));
  const size_t size = digests_at + aligned(max_digests_ * sizeof(Digest));
  pinned_.resize(size);
  state.device->pin(pinned_);
  memory_ = state.device->allocate(size);
  scratch_ = state.device->allocate(limits.scratch_bytes);
  stream_ = state.device->open_stream();

  const auto place = [&]<class T>(Mirrored<T>& array, size_t at) {
    array = {reinterpret_cast<T*>(pinned_.data() + at), reinterpret_cast<T*>(memory_.get() + at)};
  };
  place(tasks_, 0);
  place(key_tasks_, key_tasks_at);
  place(outcomes_, outcomes_at);
  place(digests_, digests_at);
  keys_.reserve(limits.tasks);
  stream_->clear(outcomes_.device, limits.tasks * sizeof(Outcome));  // No kernel writes padding.
}

void WaveRunner::run(const Work& work, size_t first, size_t last) {
  Batch& batch = work.batch;
  if (key_places_.size() < batch.keys.size()) key_places_.resize(batch.keys.size());
  const bool signing = batch.operation == Operation::kSign;
  const StackWipingScope wiping(signing);
  waiting_.clear();
  for (size_t index = first; index < last; ++index) {
    Item& item = batch.items[index];
    const BatchKey& key = batch.keys[item.key];
    const Algorithm& algorithm = *key.algorithm;
    if (key.encoded.size != (signing ? algorithm.secret_key_bytes : algorithm.public_key_bytes)) {
      item.status = Status::kBadKey;
    } else if (!takes_framing(algorithm, signing, item)) {
      item.status = Status::kBadFraming;
    } else {
      waiting_.push_back(static_cast<uint32_t>(index));
    }
  }

  // Whether most keys verify only one item, so that expanding them would not pay.
  const bool lone_keys = !signing && 2 * batch.keys.size() > batch.items.size();
  const auto group_of = [&](uint32_t item) {
    const BatchKey& key = batch.keys[batch.items[item].key];
    return std::pair(key.algorithm->scheme, lone_keys && key.cache_id == 0);
  };
  try {
    while (!waiting_.empty()) {
      const auto group = group_of(waiting_.front());
      round_.clear();
      std::erase_if(waiting_, [&](uint32_t item) {
        if (group_of(item) != group) return false;
        round_.push_back(item);
        return true;
      });
      const Kernels& kernels = state_.device->kernels(*group.first);
      const bool once = group.second && kernels.verify_once.run != nullptr;
      const Routine& verify = once ? kernels.verify_once : kernels.verify;
      const Routine& busy = signing ? kernels.sign_busy : kernels.verify_busy;
      set_aside_busy(batch, busy);
      run_rounds(work, *group.first, signing ? kernels.sign : verify);
      round_.swap(busy_);
      run_rounds(work, *group.first, busy);
    }
  } catch (...) {
    stream_->abandon();
    release_keys();
    throw;
  }
  if (signing) drop_failed_signatures(std::span(batch.items).subspan(first, last - first));
}

// Moves the round's items to busy_ if their key has been used enough for `routine`. A key that
// finds no place in the cache lies in the scratch, so it must leave room there.
void WaveRunner::set_aside_busy(const Batch& batch, const Routine& routine) {
  busy_.clear();
  if (routine.run == nullptr || 2 * routine.key_bytes > limits_.scratch_bytes) return;
  key_uses_.assign(batch.keys.size(), 0);
  for (const uint32_t item : round_) ++key_uses_[batch.items[item].key];
  for (size_t index = 0; index < batch.keys.size(); ++index) {
    const BatchKey& key = batch.keys[index];
    uint32_t& uses = key_uses_[index];
    if (uses == 0) continue;
    const bool is_busy =
        key.cache_id == 0
            ? uses >= routine.least_uses
            : cached_keys_.earns_entry(cache_tag(batch, key, routine), aligned(routine.key_bytes),
                                       uses, routine.least_uses);
    if (!is_busy) uses = 0;
  }
  std::erase_if(round_, [&](uint32_t item) {
    if (key_uses_[batch.items[item].key] == 0) return false;
    busy_.push_back(item);
    return true;
  });
}

void WaveRunner::run_rounds(const Work& work, const Scheme& scheme, const Routine& routine) {
  for (int attempt = 0; !round_.empty(); ++attempt) {
    if (attempt == kMaxAttempts)
      throw EngineError("signing keeps failing; the hardware is at fault");
    retries_.clear();
    for (size_t next = 0; next < round_.size();) {
      if (cramped_ && limits_.scratch_bytes < limits_.most_scratch_bytes) grow_scratch();
      next = plan_wave(work, routine, next);
      attach_public_keys(work.batch, scheme, routine);
      expand_keys(work, routine);
      run_wave(work, scheme, routine);
      release_keys();
    }
    round_.swap(retries_);
  }
}

// Enlarges the scratch to its upper limit, unless another process has taken that memory.
void WaveRunner::grow_scratch() {
  const size_t size = std::exchange(limits_.most_scratch_bytes, 0);
  const std::scoped_lock lock(state_.growth_mutex);
  if (state_.device->free_bytes() < 2 * size) return;
  scratch_ = state_.device->allocate(size);
  limits_.scratch_bytes = size;
}

// Takes items from round_[first] on while they and their keys fit, and returns where it stopped.
size_t WaveRunner::plan_wave(const Work& work, const Routine& routine, size_t first) {
  const size_t key_size = aligned(routine.key_bytes);
  keys_from_ = limits_.scratch_bytes;
  uint32_t digests = 0;
  size_t text_bytes = 0;
  const size_t last = std::min(round_.size(), first + limits_.tasks);
  size_t next = first;
  for (; next < last && digests < max_digests_; ++next) {
    const Item& item = work.batch.items[round_[next]];
    text_bytes += TextDecoder::room_for(item);
    cramped_ = aligned(routine.scratch_for(next - first + 1)) + text_bytes + key_size > keys_from_;
    if (cramped_) break;
    if (key_places_[item.key] == 0) add_key(work, item.key, routine);
    digests += is_long(item) ? 1 : 0;
  }
  wave_.assign(round_.data() + first, round_.data() + next);
  if (wave_.empty()) throw EngineError("the scratch memory cannot hold one signature");
  return next;
}

// Gives a key its place in the cache or the scratch, unless the kernels read it unexpanded.
void WaveRunner::add_key(const Work& work, uint32_t index, const Routine& routine) {
  const size_t size = aligned(routine.key_bytes);
  const BatchKey& key = work.batch.keys[index];
  std::optional<KeyCache::Lease> lease;
  if (size != 0 && key.cache_id != 0 && !key.wants_public_key) {
    lease = cached_keys_.acquire(cache_tag(work.batch, key, routine), size);
  }
  if (lease) {
    keys_.push_back({index, lease->memory, lease, lease->ready});
  } else if (size == 0) {
    keys_.push_back({index, work.input + key.encoded.offset, std::nullopt, true});
  } else {
    keys_from_ -= size;
    keys_.push_back({index, scratch_.get() + keys_from_, std::nullopt, false});
  }
  key_places_[index] = static_cast<uint32_t>(keys_.size());
}

void WaveRunner::attach_public_keys(const Batch& batch, const Scheme& scheme,
                                    const Routine& routine) {
  if (batch.operation != Operation::kSign || scheme.recover_public_key == nullptr) return;
  std::vector<const WaveKey*> fresh;
  for (const WaveKey& key : keys_) {
    if (!key.sound) fresh.push_back(&key);
  }
  if (fresh.empty()) return;
  const size_t size = batch.keys[fresh.front()->index].algorithm->public_key_bytes;
  public_keys_.resize(fresh.size() * size);
  state_.context.pool.for_each(fresh.size(), [&](size_t i) {
    const StackWipingScope wiping;
    scheme.recover_public_key(batch.input_at(batch.keys[fresh[i]->index].encoded),
                              std::span(public_keys_).subspan(i * size, size));
  });
  for (size_t i = 0; i < fresh.size(); ++i) {
    stream_->upload(fresh[i]->expanded + routine.key_bytes - size, &public_keys_[i * size], size);
  }
}

// Expands the wave's new keys and waits for the outcomes, so that no kernel uses an unsound key.
void WaveRunner::expand_keys(const Work& work, const Routine& routine) {
  uint32_t count = 0;
  for (const WaveKey& key : keys_) {
    if (key.sound) continue;
    BatchKey& given = work.batch.keys[key.index];
    const bool derive = given.wants_public_key && work.batch.operation == Operation::kSign &&
                        !std::atomic_ref(given.public_key_claimed).exchange(true);
    key_tasks_.host[count++] = {work.input + given.encoded.offset, key.expanded,
                                derive ? work.output + given.public_key.offset : nullptr};
  }
  if (count == 0) return;
  stream_->upload(key_tasks_.device, key_tasks_.host, count * sizeof(KeyTask));
  routine.expand(stream_->queue(), {key_tasks_.device, outcomes_.device, count});
  download_outcomes(work.batch, count);
  stream_->wait();

  const Outcome* outcome = outcomes_.host;
  for (WaveKey& key : keys_) {
    if (key.sound) continue;
    key.sound = (outcome++)->result == Result::kAccepted;
    if (key.sound && key.lease) state_.key_cache.publish(*key.lease);
  }
}

// Writes a task for each item, but drops those with an unsound key or a wrong signature length.
void WaveRunner::write_tasks(const Work& work, const Scheme& scheme) {
  Batch& batch = work.batch;
  uint8_t* signatures = batch.operation == Operation::kSign ? work.output : work.input;
  long_tasks_.clear();
  uint32_t count = 0;
  for (const uint32_t index : wave_) {
    Item& item = batch.items[index];
    const WaveKey& key = keys_[key_places_[item.key] - 1];
    const uint32_t signature_size = item.signature_size();
    if (!key.sound) {
      item.status = Status::kBadKey;
    } else if (signature_size < scheme.min_signature_bytes ||
               signature_size > scheme.max_signature_bytes) {
      item.status = Status::kBadSignature;
    } else {
      const bool digested = is_long(item);
      tasks_.host[count] = {
          .key = key.expanded,
          .message = digested ? reinterpret_cast<uint8_t*>(digests_.device + long_tasks_.size())
                              : work.input + item.message.offset,
          .context = work.input + item.context.offset,
          .signature = signatures + item.signature.offset,
          .message_size = static_cast<uint16_t>(digested ? 0 : item.message_size()),
          .signature_size = static_cast<uint16_t>(signature_size),
          .context_size = static_cast<uint8_t>(item.context.size),
          .form = batch.keys[item.key].algorithm->form,
          .prehashed = item.framing == Framing::kPrehashed,
          .digested = digested || item.framing == Framing::kMu};
      if (item.is_coded()) decoder_.add(item, tasks_.host[count]);
      if (digested) long_tasks_.push_back(count);
      wave_[count++] = index;
    }
  }
  wave_.resize(count);
}

void WaveRunner::digest_long_messages(Batch& batch, const Scheme& scheme, uint64_t first_stream) {
  if (long_tasks_.empty()) return;
  state_.context.pool.for_each(long_tasks_.size(), [&](size_t place) {
    const StackWipingScope wiping(batch.operation == Operation::kSign);
    const uint32_t task = long_tasks_[place];
    Item& item = batch.items[wave_[task]];
    MemorySource in_memory(batch.input_at(item.message));
    const DigestRequest request = {
        .operation = batch.operation,
        .key = batch.input_at(batch.keys[item.key].encoded),
        .signature =
            batch.input_at(batch.operation == Operation::kVerify ? item.signature : Slice{}),
        .context = batch.input_at(item.context),
        .prehashed = item.framing == Framing::kPrehashed,
        .coins = StreamCoins(&state_.context.random.expose(), first_stream + task),
        .message = item.source != nullptr ? *item.source : in_memory,
        .deterministic = batch.deterministic};
    if (!scheme.digest(request, digests_.host[place])) {
      if (item.source == nullptr) throw EngineError("a message hashed twice gave two results");
      // The task still runs, but not on an earlier digest: one point must never be signed twice.
      system_random(digests_.host[place]);
      item.status = Status::kUnreadable;
    }
  });
  stream_->upload(digests_.device, digests_.host, long_tasks_.size() * sizeof(Digest));
}

void WaveRunner::run_wave(const Work& work, const Scheme& scheme, const Routine& routine) {
  decoder_.begin(work.text, scratch_.get() + aligned(routine.scratch_for(wave_.size())));
  write_tasks(work, scheme);
  const auto count = static_cast<uint32_t>(wave_.size());
  if (count == 0) return;
  const uint64_t first_stream = state_.context.random.reserve(count);
  digest_long_messages(work.batch, scheme, first_stream);
  stream_->upload(tasks_.device, tasks_.host, count * sizeof(Task));
  decoder_.launch(*stream_);
  routine.run(stream_->queue(), {tasks_.device, outcomes_.device, scratch_.get(), count,
                                 reinterpret_cast<const ChaChaKey*>(state_.secret.get()),
                                 first_stream, work.batch.deterministic});
  download_outcomes(work.batch, count);
  decoder_.download(*stream_);
  stream_->wait();
  collect_outcomes(work.batch);
}

// Streams share the card's copy queues, in which a copy that waits for its kernels holds up those
// behind it. Signing takes long enough for that to leave the card idle, so it waits here instead.
void WaveRunner::download_outcomes(const Batch& batch, uint32_t count) {
  if (batch.operation == Operation::kSign) stream_->wait();
  stream_->download(outcomes_.host, outcomes_.device, count * sizeof(Outcome));
}

void WaveRunner::collect_outcomes(Batch& batch) {
  uint32_t coded = 0;
  for (size_t task = 0; task < wave_.size(); ++task) {
    Item& item = batch.items[wave_[task]];
    const Outcome outcome = outcomes_.host[task];
    if (item.status == Status::kUnreadable) continue;
    const bool well_formed = !item.is_coded() || decoder_.well_formed(coded++);
    if (outcome.result == Result::kAccepted && well_formed) {
      item.status = Status::kOk;
      if (batch.operation == Operation::kSign) item.signature.size = outcome.signature_size;
    } else if (batch.operation == Operation::kVerify) {
      item.status = Status::kBadSignature;
    } else if (outcome.result == Result::kRetry) {
      retries_.push_back(wave_[task]);
    } else {
      throw EngineError("a new signature failed its self-check and was withheld");
    }
  }
}

void WaveRunner::release_keys() noexcept {
  cached_keys_.end_use();
  for (const WaveKey& key : keys_) key_places_[key.index] = 0;
  keys_.clear();
}

}  // namespace gpusign
