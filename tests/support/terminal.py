"""terminal.py ANSWER... -- COMMAND...

Runs the command on a new terminal and types an answer at each prompt. Prints what the terminal
showed, then whether its echo is on, and exits as a shell would report the command.
"""

import os
import pty
import signal
import sys
import termios

divide = sys.argv.index("--")
answers, command = sys.argv[1:divide], sys.argv[divide + 1 :]
child, terminal = pty.fork()
if child == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp(command[0], command)

signal.alarm(60)  # A prompt too many would wait for ever.
shown = b""
while True:
    try:
        shown += os.read(terminal, 4096)
    except OSError:
        break
    if answers and shown.endswith(b": "):
        os.write(terminal, os.fsencode(answers.pop(0)) + b"\r")

print(shown.decode().replace("\r", ""), end="")
print("echo", "on" if termios.tcgetattr(terminal)[3] & termios.ECHO else "off")
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
sys.exit(status if status >= 0 else 128 - status)
