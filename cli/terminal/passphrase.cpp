#include "cli/terminal/passphrase.h"

#include <fcntl.h>
#include <termios.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <new>
#include <tuple>

#include "cli/system/descriptor.h"
#include "cli/system/errors.h"
#include "cli/system/fatal_exit.h"
#include "cli/terminal/diagnostics.h"

namespace gpusign {
namespace {

// OpenSSL cuts a longer one short, and so could not open our keys with it.
constexpr size_t kMaxPassphraseBytes = 1023;

// Turns a terminal's echo off while it lives, and on again if a signal ends the process meanwhile.
class HiddenInput {
 public:
  explicit HiddenInput(int terminal) {
    if (tcgetattr(terminal, &saved_mode_) != 0) throw_system_failure("use", "the terminal");
    terminal_ = terminal;
    // A failed allocation then throws, and so comes through the destructor.
    saved_new_handler_ = std::set_new_handler(nullptr);
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], nullptr, &saved_actions_[i]);
      if (saved_actions_[i].sa_handler == SIG_IGN) continue;
      // After a stop, the shell would hand the terminal back with its echo on.
      std::signal(kSignals[i], kSignals[i] == SIGTSTP ? SIG_IGN : restore_and_end);
    }
    termios mode = saved_mode_;
    mode.c_lflag = (mode.c_lflag & ~tcflag_t{ECHO | ECHONL}) | ICANON;
    mode.c_iflag |= ICRNL;
    hidden_ = tcsetattr(terminal, TCSAFLUSH, &mode) == 0;
  }
  HiddenInput(const HiddenInput&) = delete;
  HiddenInput& operator=(const HiddenInput&) = delete;
  ~HiddenInput() {
    restore();
    std::set_new_handler(saved_new_handler_);
    for (size_t i = 0; i < kSignals.size(); ++i) {
      sigaction(kSignals[i], &saved_actions_[i], nullptr);
    }
  }

  explicit operator bool() const { return hidden_; }

 private:
  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

  // Flushing keeps what is left of a passphrase from the shell.
  static void restore() {
    tcsetattr(terminal_, TCSAFLUSH, &saved_mode_);
    std::ignore = write(terminal_, "\n", 1);
  }

  static void restore_and_end(int signal) {
    restore();
    end_by_signal(signal);
  }

  static inline int terminal_ = -1;
  static inline termios saved_mode_{};
  std::array<struct sigaction, kSignals.size()> saved_actions_{};
  std::new_handler saved_new_handler_ = nullptr;
  bool hidden_ = false;
};

}  // namespace

SecretBytes read_passphrase(int fd, const std::string& name) {
  SecretBytes line(kMaxPassphraseBytes + 1);
  for (size_t size = 0; size < line.size();) {
    const ssize_t count = read(fd, &line[size], 1);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && errno == EBADF) throw UsageError(name + " is not open for reading");
    if (count < 0) throw_path_failure("read the passphrase from", name);
    if (count == 0 && size == 0) throw UsageError("there is no passphrase in " + name);
    if (count == 0 || line[size] == '\n') {
      line.resize(size);
      return line;
    }
    ++size;
  }
  throw UsageError("the passphrase in " + name + " is over the limit of " +
                   std::to_string(kMaxPassphraseBytes) + " bytes");
}

std::optional<SecretBytes> ask_passphrase(const std::string& prompt) {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (!terminal) return std::nullopt;
  const HiddenInput hidden(terminal.get());
  if (!hidden) throw_system_failure("hide the input of", "the terminal");
  errno = write_fully(terminal.get(), printable(prompt));
  if (errno != 0) throw_system_failure("write", "the terminal");
  return read_passphrase(terminal.get(), "the terminal");
}

}  // namespace gpusign
