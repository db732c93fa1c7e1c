// The line that shows how a long job is getting on.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpusign {

struct Standing {
  uint64_t count = 0;
  std::string_view noun;  // Its plural adds an s.
  double seconds = 0;
  std::optional<double> fraction;  // Of the whole job, if that can be known.
};

// "1,250,000 records, 620k/s, 42%, 0:03 left", or as much of it as fits in `columns`.
std::string progress_line(const Standing& standing, size_t columns);

// A progress line. It is not thread-safe.
class Progress {
 public:
  // The line shows only if it is `wanted`, on a terminal that is not dumb, and in the foreground.
  Progress(std::string_view noun, bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  // Starts the count again, under another noun.
  void begin_stage(std::string_view noun);
  // Redraws the line if that is due, and is cheap otherwise.
  void update(uint64_t count, std::optional<double> fraction);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point started_ = Clock::now();
  Clock::time_point due_ = Clock::time_point::max();
  Standing standing_;
  bool is_shown_ = false;
};

}  // namespace gpusign
