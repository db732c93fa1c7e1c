"""Types lines into a real shell on a terminal, and prints what gpusign would then be given.

Usage: press_tab.py SHELL SETUP LINE... A LINE has tabs where Tab is pressed. SETUP loads the
completions. Each line of output has the arguments of one LINE, each in <>.
"""

import os
import pty
import re
import select
import sys

COMMANDS = {
    "bash": ["bash", "--norc", "--noprofile"],
    "zsh": ["zsh", "--no-rcs"],
    "fish": ["fish", "--private"],
}
PATIENCE = 120


def enter(terminal, keys):
    """Types `keys`, which end in a call of `show`, and returns what that prints."""
    os.write(terminal, keys.encode() + b"\r")
    screen = b""
    while not (shown := re.search(rb"SHOWN(.*)END", screen)):
        if not select.select([terminal], [], [], PATIENCE)[0]:
            sys.exit(f"no answer to {keys!r}: {screen!r}")
        screen += os.read(terminal, 4096)
        if screen.endswith((b"\x1b[c", b"\x1b[0c")):
            os.write(terminal, b"\x1b[?6c")  # Fish 4 waits to hear what terminal this is.
    return shown[1].decode()


def main(shell, setup, *lines):
    with open("show", "w") as script:
        script.write("#!/bin/sh\nshift; printf SHOWN; printf '<%s>' \"$@\"; echo END\n")
    os.chmod("show", 0o755)
    show = os.path.abspath("show")
    os.environ |= {"TERM": "vt100", "INPUTRC": "/dev/null", "HISTFILE": "/dev/null"}
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(shell, COMMANDS[shell])
    enter(terminal, f"{setup}; {show} ready")
    for line in lines:
        # Ctrl-A goes to the start of the line.
        print(enter(terminal, f"{line}\x01{show} "))
    os.close(terminal)
    os.waitpid(child, 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
