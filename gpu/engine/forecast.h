// How long the CPU would take over the rest of a job. Work is counted in the schemes' nominal
// seconds, and scaled by the pace seen so far: processors, instruction sets and keys all move it.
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
  // The guess is hopeful, and fades within milliseconds, since a late start wastes the wait.
  static constexpr double kFirstGuessPace = 0.6;
  static constexpr double kFirstGuessWeight = 0.001;

  double threads_;
  double done_;
  double spent_;
  double open_ = 0;
  double to_follow_ = 0;
};

}  // namespace gpusign
