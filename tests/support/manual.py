"""Holds the README, the manual and --help to the gpusign on the PATH.

Usage: manual.py examples | help-examples | options. The current directory has the examples' inputs.

Every ```sh block of a page is run, in order and in one shell, in a copy of that directory, and must
succeed. A block that builds, installs, measures or needs a card is marked ```sh not-run.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted((ROOT / "man").glob("*.[1-8].md"))
PAGES = [ROOT / "README.md", *MANUAL]
FENCE = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```$", re.M)
FLAG = r"(?<![\w-])(--[a-z][a-z-]*|-\w\b)"


def read_help(command=()):
    """Each command's --help, by its words."""
    text = subprocess.check_output(["gpusign", *command, "--help"], text=True)
    helps = {command: text}
    listing = text.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listing, re.M):
        helps |= read_help((*command, name))
    return helps


def flags_in(help_text):
    return set(",".join(re.findall(r"^  (-\S+)", help_text, re.M)).split(","))


def outside_bats():
    """The environment without what bats has added to it, so that an example can run bats."""
    environment = {name: value for name, value in os.environ.items() if "BATS_" not in name}
    path = os.environ["PATH"].split(":")
    environment["PATH"] = ":".join(part for part in path if part != os.environ.get("BATS_LIBEXEC"))
    return environment


def run(name, script):
    with tempfile.TemporaryDirectory(dir=os.environ.get("BATS_TEST_TMPDIR")) as scratch:
        home = shutil.copytree(".", Path(scratch) / "home")
        environment = outside_bats() | {"HOME": str(home), "GPUSIGN_KEYRING": str(home / "keyring")}
        done = subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=home,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            start_new_session=True,  # No terminal to ask a passphrase on.
        )
    if done.returncode != 0:
        yield f"{name}: exit status {done.returncode}\n{done.stderr[-2000:]}"


def check_examples():
    scripts = {}
    for page in PAGES:
        text = re.sub(r"\n# SYNOPSIS\n.*?(?=\n# )", "", page.read_text(), flags=re.S)
        for label, block in FENCE.findall(text):
            if label == "sh":
                # `set -e` alone passes over the failure of `a` in a last `a && b`.
                scripts[page.name] = scripts.get(page.name, "") + block + "(exit $?)\n"
            elif label != "sh not-run" and re.search(r"(^|\| )gpusign ", block, re.M):
                yield f"{page.name}: mark this block `sh` or `sh not-run`:\n{block}"
    for name in {"README.md", "gpusign.1.md", "gpusign-howto.7.md"} - scripts.keys():
        yield f"{name} must have an example that runs"
    for name, script in scripts.items():
        yield from run(name, script)


def check_help_examples():
    for command, text in read_help().items():
        name = " ".join(["gpusign", *command])
        example = text.partition("\nExample:\n")[2].partition("\n\n")[0]
        if name not in example:
            yield f"{name} --help has no example of it"
        yield from run(f"{name} --help", example)


def check_mentions(page, helps):
    """Whatever a page shows being given to gpusign is something that it takes."""
    text = page.read_text().replace("\\\n", " ")
    prose = FENCE.sub("", text)
    code = [block for _, block in FENCE.findall(text)]
    code += re.findall(r"^    (.*)", prose, re.M) + re.findall(r"`([^`]+)`", prose)
    # A synopsis goes on in brackets.
    lines = re.sub(r"\n +\[", " [", "\n".join(code))
    for call in re.findall(r"(?<![\w/.-])(?<!--target )gpusign ((?:\[.*?\]|[^|&;)#\n])*)", lines):
        command = ()
        for word in call.split():
            if (*command, word) in helps:
                command += (word,)
                continue
            if "\nSubcommands:" in helps[command] and re.fullmatch("[a-z][a-z-]*", word):
                yield f"{page.name}: there is no such command: gpusign {call}"
            break
        for flag in set(re.findall(FLAG, call)) - flags_in(helps[command]):
            yield f"{page.name}: there is no {flag} in: gpusign {call}"

    # Other pages also speak of other programs' options, though not in bold.
    opening = r"(?:\*\*|`)" if page.name.endswith(".1.md") else r"\*\*"
    known = set().union(*map(flags_in, helps.values()))
    for flag in set(re.findall(opening + FLAG, prose)) - known:
        yield f"{page.name}: no command takes {flag}"


def check_options():
    helps = read_help()
    texts = [page.read_text() for page in MANUAL if page.name.endswith(".1.md")]
    for command, help_text in helps.items():
        name = " ".join(["gpusign", *command])
        pages = [text for text in texts if re.search(name + r"(?![\w-])", text)]
        if not pages:
            yield f"no page of section 1 shows {name}"
        # A synopsis or an example does not say what an option does.
        described = set(re.findall(FLAG, FENCE.sub("", "\n".join(pages))))
        for flag in sorted(flags_in(help_text) - described):
            yield f"no page of section 1 describes {name} {flag}"
    for page in PAGES:
        yield from check_mentions(page, helps)


if __name__ == "__main__":
    checks = {
        "examples": check_examples,
        "help-examples": check_help_examples,
        "options": check_options,
    }
    sys.exit("\n".join(checks[sys.argv[1]]()) or None)
