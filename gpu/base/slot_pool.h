#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace gpusign {

// A pool of at most `limit` reusable objects, the slots. Each is made when it is first needed.
template <class Slot>
class SlotPool {
 public:
  SlotPool(size_t limit, std::function<std::unique_ptr<Slot>()> make)
      : available_(limit), make_(std::move(make)) {
    idle_.reserve(limit);
  }

  // Waits for a slot, and calls use(slot).
  template <class Use>
  void with_slot(const Use& use) {
    Loan loan(*this);
    if (!loan.slot) loan.slot = make_();
    use(*loan.slot);
  }

 private:
  struct Loan {
    explicit Loan(SlotPool& lender) : pool(lender) {
      std::unique_lock lock(pool.mutex_);
      pool.returned_.wait(lock, [&] { return pool.available_ > 0; });
      --pool.available_;
      if (pool.idle_.empty()) return;
      slot = std::move(pool.idle_.back());
      pool.idle_.pop_back();
    }
    ~Loan() {
      const std::scoped_lock lock(pool.mutex_);
      ++pool.available_;
      if (slot) pool.idle_.push_back(std::move(slot));
      pool.returned_.notify_one();
    }

    SlotPool& pool;
    std::unique_ptr<Slot> slot;
  };

  std::mutex mutex_;  // Guards available_ and idle_.
  std::condition_variable returned_;
  size_t available_;
  std::vector<std::unique_ptr<Slot>> idle_;
  std::function<std::unique_ptr<Slot>()> make_;
};

}  // namespace gpusign
