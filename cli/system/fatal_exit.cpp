#include "cli/system/fatal_exit.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <tuple>

#include "cli/system/descriptor.h"
#include "cli/system/errors.h"

namespace gpusign {
namespace {

constexpr std::array kEndingSignals = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
constexpr int kNoMemory = -1;

std::atomic<int> cause = 0;  // The first that came: a signal, or kNoMemory.
std::atomic<int> uninterrupted_threads = 0;
thread_local int uninterrupted_depth = 0;

// Guards the list of temporary names. It is taken only under an Uninterrupted, so the thread that
// ends the process can do without it.
std::mutex names_mutex;

bool is_first_cause(int new_cause) {
  int none = 0;
  return cause.compare_exchange_strong(none, new_cause);
}

// Ends the process if no thread is uninterrupted. Otherwise the last of those will.
void try_to_end() {
  static std::atomic<bool> begun = false;
  if (uninterrupted_threads > 0 || begun.exchange(true)) return;
  TemporaryName::remove_all();

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kEndingSignals) {
    if (std::signal(signal, SIG_IGN) != SIG_IGN) std::signal(signal, SIG_DFL);
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  if (cause == kNoMemory) {
    std::ignore = write_fully(STDERR_FILENO, "gpusign: out of memory\n");
    _exit(static_cast<int>(Exit::kSystem));
  }
  std::raise(cause);
  _exit(128 + cause);  // A container's first process cannot signal itself to death.
}

[[noreturn]] void end_or_await_the_end() {
  try_to_end();
  for (;;) pause();
}

void allow_interruption() {
  --uninterrupted_threads;
  if (cause != 0) end_or_await_the_end();
}

}  // namespace

void catch_ending_signals() {
  for (const int signal : kEndingSignals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) std::signal(signal, end_by_signal);
  }
}

// It must not wait for another thread, which may need a lock that this one was interrupted in.
void end_by_signal(int signal) {
  if (is_first_cause(signal)) try_to_end();
}

void end_for_lack_of_memory() {
  std::ignore = is_first_cause(kNoMemory);
  if (uninterrupted_depth > 0) --uninterrupted_threads;
  end_or_await_the_end();
}

Uninterrupted::Uninterrupted() {
  if (uninterrupted_depth++ > 0) return;
  ++uninterrupted_threads;
  if (cause != 0) allow_interruption();  // It is too late to begin.
}

Uninterrupted::~Uninterrupted() {
  if (--uninterrupted_depth == 0) allow_interruption();
}

TemporaryName::TemporaryName(int base, std::string path) : base_(base), path_(std::move(path)) {
  const Uninterrupted steps;
  const std::scoped_lock lock(names_mutex);
  next_ = std::exchange(first_, this);
}

TemporaryName::~TemporaryName() {
  if (!owned_) return;
  const Uninterrupted steps;
  unlinkat(base_, path_.c_str(), 0);
  disown();
}

void TemporaryName::disown() {
  const Uninterrupted steps;
  const std::scoped_lock lock(names_mutex);
  TemporaryName** link = &first_;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  owned_ = false;
}

void TemporaryName::remove_all() {
  for (const TemporaryName* name = first_; name != nullptr; name = name->next_) {
    unlinkat(name->base_, name->path_.c_str(), 0);
  }
}

}  // namespace gpusign
