// Puts the process into a known state, and turns whatever ends a command into an exit status.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "cli/commands/command_line.h"
#include "cli/system/allocation.h"
#include "cli/system/cpu_info.h"
#include "cli/system/descriptor.h"
#include "cli/system/fatal_exit.h"
#include "cli/terminal/diagnostics.h"
#include "gpu/base/stack_wiping.h"

namespace gpusign {
namespace {

// If standard output were closed, the next file opened would take its number, and then its data.
// The stand-in is open the wrong way round, so that using it still fails.
void occupy_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) >= 0) continue;
    if (open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd) {
      throw_system_failure("open", "/dev/null");
    }
  }
}

// Any command may come to hold a key, if only in its input. The limit alone would not stop a dump
// that is piped to a crash reporter.
void forbid_core_dumps() {
  constexpr rlimit kNone = {0, 0};
  if (setrlimit(RLIMIT_CORE, &kNone) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0) {
    throw_system_failure("turn off", "core dumps");
  }
}

void set_up_signals() {
  // A closed pipe ends the run quietly, even under a parent that ignores or blocks the signal.
  std::signal(SIGPIPE, SIG_DFL);
  sigset_t pipe_signal;
  sigemptyset(&pipe_signal);
  sigaddset(&pipe_signal, SIGPIPE);
  sigprocmask(SIG_UNBLOCK, &pipe_signal, nullptr);

  // A limit on file size then shows as a failed write, which is reported.
  std::signal(SIGXFSZ, SIG_IGN);
  catch_ending_signals();
}

Exit run(int argc, const char* const* argv) {
  const StackWipingScope wiping;
  end_when_allocation_fails();
  try {
    occupy_standard_descriptors();
    forbid_core_dumps();
    set_up_signals();
    obey_isa_variable();
    return run_command_line(argc, argv);
  } catch (const UsageError& error) {
    say(error.what());
    return Exit::kBadInput;
  } catch (const std::bad_alloc&) {  // From mmap or zstd.
    end_for_lack_of_memory();
  } catch (const std::exception& error) {
    say(error.what());
    return Exit::kSystem;
  }
}

}  // namespace
}  // namespace gpusign

int main(int argc, char** argv) { return static_cast<int>(gpusign::run(argc, argv)); }
