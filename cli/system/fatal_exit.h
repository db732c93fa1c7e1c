// Ending the process at once, from any thread, with no temporary file left behind. No destructor
// runs, and no file needs one: each is written so as to bear SIGKILL at any moment.
#pragma once

#include <string>

namespace gpusign {

// Has each signal that asks a program to stop, unless it is ignored, come to end_by_signal().
void catch_ending_signals();

// A signal handler. It returns only if the end is put off.
void end_by_signal(int signal);

// Says so, and exits with status 3.
[[noreturn]] void end_for_lack_of_memory();

// Puts a sudden end off while it lives, over a few steps that belong together. It may nest.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

// Owns a file's name, and removes it when it is destroyed or the process ends suddenly. Make the
// file and this under one Uninterrupted.
class TemporaryName {
 public:
  // A relative `path` starts at the directory `base`.
  TemporaryName(int base, std::string path);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  [[nodiscard]] const std::string& path() const { return path_; }
  // The file has been renamed, so there is nothing to remove.
  void disown();

  // Removes every such name, as the process ends.
  static void remove_all();

 private:
  int base_;
  std::string path_;
  // A signal handler can walk a list like this, and adding to it cannot fail.
  static inline TemporaryName* first_ = nullptr;
  TemporaryName* next_ = nullptr;
  bool owned_ = true;
};

}  // namespace gpusign
