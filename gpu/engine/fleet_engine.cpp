// Several GPUs as one engine.
#include <algorithm>
#include <future>
#include <numeric>

#include "gpu/cuda/gpu_engine.h"
#include "gpu/runtime/composite_engine.h"

namespace gpusign {
namespace {

// An engine that gives each batch to the member with the fewest running, so a faster one gets more.
class FleetEngine : public Engine {
 public:
  explicit FleetEngine(std::vector<std::unique_ptr<Engine>> members)
      : members_(std::move(members)), in_hand_(members_.size()) {}

  Backend process(Batch& batch) override {
    const Turn turn(*this);
    return members_[turn.member]->process(batch);
  }

 private:
  struct Turn {
    explicit Turn(FleetEngine& of) : fleet(of) {
      const std::scoped_lock lock(fleet.mutex_);
      member = std::ranges::min_element(fleet.in_hand_) - fleet.in_hand_.begin();
      ++fleet.in_hand_[member];
    }
    ~Turn() {
      const std::scoped_lock lock(fleet.mutex_);
      --fleet.in_hand_[member];
    }

    FleetEngine& fleet;
    size_t member;
  };

  const std::vector<std::unique_ptr<Engine>> members_;
  std::mutex mutex_;
  std::vector<unsigned> in_hand_;
};

std::unique_ptr<Engine> open_card(EngineContext& context, int number, size_t engines_on_it) {
  std::unique_ptr<Device> card = open_cuda_device(number, context.polls);
  const GpuLimits limits = limits_within(card->free_bytes() / engines_on_it);
  return std::make_unique<GpuEngine>(context, std::move(card), limits);
}

}  // namespace

std::vector<int> Cards::numbers() const {
  if (!all) return named;
  std::vector<int> present(list_gpus().size());
  std::iota(present.begin(), present.end(), 0);
  return present;
}

std::unique_ptr<Engine> make_fleet_engine(std::vector<std::unique_ptr<Engine>> members) {
  if (members.size() == 1) return std::move(members.front());
  return std::make_unique<FleetEngine>(std::move(members));
}

std::unique_ptr<Engine> make_gpu_engine(EngineContext& context, const Cards& cards) {
  const std::vector<int> numbers = cards.numbers();
  // The cards start in parallel, if there are threads, since each takes a good part of a second.
  std::vector<std::future<std::unique_ptr<Engine>>> starting;
  for (const int number : numbers) {
    const auto policy =
        starting.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred;
    starting.push_back(std::async(policy, open_card, std::ref(context), number,
                                  static_cast<size_t>(std::ranges::count(numbers, number))));
  }
  std::vector<std::unique_ptr<Engine>> members;
  members.reserve(starting.size());
  for (auto& member : starting) members.push_back(member.get());
  return with_composites(make_fleet_engine(std::move(members)), context.pool);
}

}  // namespace gpusign
