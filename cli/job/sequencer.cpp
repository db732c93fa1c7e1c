#include "cli/job/sequencer.h"

namespace gpusign {
namespace {

Extent within(size_t input, Extent sum) {
  return {input, sum.records, sum.input == input ? sum.positions : 0};
}

}  // namespace

void Sequencer::publish(uint64_t chunk, Extent extent) {
  const std::scoped_lock lock(mutex_);
  slot(chunk).unsummed = extent;
  while (slot(summed_).unsummed) {
    Slot& next = slot(summed_);
    const Extent reach = next.unsummed.value();
    next.unsummed.reset();
    next.start = within(reach.input, sum_);
    sum_ = {reach.input, next.start.records + reach.records,
            next.start.positions + reach.positions};
    slot(++summed_).changed.notify_one();
  }
}

Extent Sequencer::await_start(uint64_t chunk, size_t input) {
  std::unique_lock lock(mutex_);
  slot(chunk).changed.wait(lock, [&] { return stopped_ || summed_ >= chunk; });
  if (stopped_) throw Stopped();
  return summed_ == chunk ? within(input, sum_) : slot(chunk).start;
}

void Sequencer::await_turn(uint64_t chunk) {
  std::unique_lock lock(mutex_);
  slot(chunk).changed.wait(lock, [&] { return stopped_ || turn_ == chunk; });
  if (stopped_) throw Stopped();
}

void Sequencer::pass_turn() {
  const std::scoped_lock lock(mutex_);
  slot(++turn_).changed.notify_one();
}

void Sequencer::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  for (Slot& each : slots_) each.changed.notify_all();
}

}  // namespace gpusign
