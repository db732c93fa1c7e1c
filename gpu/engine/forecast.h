// An estimate of how long the CPU would take over the rest of a job. Work is counted in the
// schemes' nominal seconds, and scaled by the pace seen so far, which varies with the processor,
// the instruction set and the keys.
#pragma once

namespace gpusign {

class Forecast {
 public:
  explicit Forecast(unsigned threads)
      : threads_(threads), done_(kFirstGuessWeight * threads), spent_(kFirstGuessPace * done_) {}

  void begin(double work, double work_to_follow) {
    open_ += work;
    to_follow_ = work_to_follow;
  }

  void finish(double work, double core_seconds) {
    open_ -= work;
    done_ += work;
    spent_ += core_seconds;
  }

  [[nodiscard]] double seconds_left() const {
    return (open_ + to_follow_) * spent_ / done_ / threads_;
  }

 private:
  // The pace assumed before any is measured, in real seconds per nominal second, and its weight in
  // nominal seconds per thread. Measurements soon outweigh it, so that the GPU is not started late.
  static constexpr double kFirstGuessPace = 0.6;
  static constexpr double kFirstGuessWeight = 0.001;

  double threads_;
  double done_;
  double spent_;
  double open_ = 0;
  double to_follow_ = 0;
};

}  // namespace gpusign
