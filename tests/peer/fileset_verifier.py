"""Verify a plain JSONL file set with ML-DSA keys, written from gpusign-fileset(5) alone."""

import argparse
import base64
import ctypes
import hashlib
import json
import locale
import os
import stat
import sys
import time
from datetime import datetime

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import mldsa

# By the size of the raw key: its alg, its class, and its hash in version 1.
SCHEMES = {
    1312: ("ml-dsa-44", mldsa.MLDSA44PublicKey, "sha256"),
    1952: ("ml-dsa-65", mldsa.MLDSA65PublicKey, "sha512"),
    2592: ("ml-dsa-87", mldsa.MLDSA87PublicKey, "sha512"),
}
DIGESTS = ("sha256", "sha512", "fsverity-sha256", "fsverity-sha512")
TYPES = {stat.S_IFREG: "file", stat.S_IFLNK: "link", stat.S_IFDIR: "dir"}
ENTRY = {"v", "path", "path_hex", "type", "size", "key", "sig_b64"}
SEAL = {"v", "seal", "roots", "count", "sha256", "sha512", "alg", "key", "sig_b64"}
TERMS = dict(exclude=[], modes=False, follow_links=False, label="", serial=None, expires=None)
fnmatch = ctypes.CDLL(None).fnmatch  # Python's own has no escapes or classes.


def require(condition, complaint):
    if not condition:
        raise ValueError(complaint)


def number(n):
    return n.to_bytes(8, "big")


def strings(*items):
    items = [s.encode() if isinstance(s, str) else s for s in items]
    return b"".join(number(len(s)) + s for s in items)


def optional(n):
    return number(0) if n is None else number(1) + number(n)


def fields_of(pairs):
    require(len(dict(pairs)) == len(pairs), "repeated field")
    return {k: v.lower() if k in (*DIGESTS, "key", "entry_key") else v for k, v in pairs}


def name_in(line, field):
    raw = bytes.fromhex(line.get(field + "_hex") or line[field].encode().hex())
    text = raw.decode(errors="surrogateescape")
    require(line[field] == text.translate(dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD)), "bad hex")
    return raw


def names_of(path):
    names = path.split(b"/")
    require(b"\0" not in path and not {b"", b".", b".."} & set(names), "bad path")
    return names


def signed(key, line, statement):
    try:
        signature = base64.b64decode(line.get("sig_b64", ""), validate=True)
        SCHEMES[len(key)][1].from_public_bytes(key).verify(signature, statement)
    except (InvalidSignature, ValueError):
        return False
    return True


def entry_statement(e, digest):
    v, kind = e["v"], e["type"]
    require(v in (1, 2) and kind in ("file", "link", "dir")[: v + 1], "bad version or type")
    fields = ENTRY | {digest} | ({"mode"} if v == 2 and kind != "link" else set())
    require(set(e) <= fields - ({"size", digest} if kind == "dir" else set()), "unknown field")
    mode = int(e["mode"], 8) if "mode" in e else None
    out = strings("gpusign-fileset") + number(v) + strings("entry", kind, name_in(e, "path"))
    out += number(e["size"]) if v == 1 else optional(e.get("size")) + optional(mode)
    return out if kind == "dir" else out + strings(digest, bytes.fromhex(e[digest]))


def read_seal(s):
    """Return what a seal states, the name of its hash, and its statement."""
    fields = SEAL | ({"digest", "entry_key", *TERMS} if s["v"] == 2 else set())
    require(set(s) <= fields, "unknown field")
    (own,) = {"sha256", "sha512"} & set(s)
    t = argparse.Namespace(
        seal=s["seal"], count=s["count"], **{k: s.get(k, TERMS[k]) for k in TERMS}
    )
    t.roots = [name_in(root, "dir") for root in s["roots"]]
    t.exclude = [name_in(glob, "glob") for glob in t.exclude]
    if t.expires is not None:
        t.expires = int(datetime.strptime(t.expires, "%Y-%m-%dT%H:%M:%S%z").timestamp())
    out = strings("gpusign-fileset") + number(s["v"]) + strings("seal", t.seal)
    out += number(len(t.roots)) + strings(*t.roots)
    out += number(t.count) + strings(own, bytes.fromhex(s[own]))
    if s["v"] == 1:
        t.digest, t.entry_key = own, s["key"] if t.seal == "per-file" else ""
        return t, own, out
    t.digest, t.entry_key = s["digest"], s.get("entry_key", "")
    require(s["v"] == 2 and t.digest in DIGESTS, "bad version or digest")
    out += strings(t.digest, t.entry_key) + number(len(t.exclude)) + strings(*t.exclude)
    out += number(t.modes) + number(t.follow_links) + strings(t.label)
    return t, own, out + optional(t.serial) + optional(t.expires)


def check_list(args, keys):
    """Steps 1 to 4. Return the terms, and each path's entry and statement."""
    with open(args.list, encoding="utf-8-sig") as file:
        lines = [json.loads(line, object_pairs_hook=fields_of) for line in file if line.strip()]
    seals = [line for line in lines if "seal" in line]
    require(0 < len(seals) <= 64 and lines[-len(seals) :] == seals, "seals must end the list")
    entries, terms, signers = lines[: -len(seals)], read_seal(seals[0])[0], set()
    statements = [entry_statement(e, terms.digest) for e in entries]
    paths, versions = [name_in(e, "path") for e in entries], {e["v"] for e in entries}
    order = [names_of(path) for path in paths]
    require(all(a < b for a, b in zip(order, order[1:])) and len(versions) < 2, "order or version")
    for i, seal in enumerate(seals):
        stated, own, statement = read_seal(seal)
        require(seal["v"] == 2 or (i == 0 and versions <= {1}), "misplaced seal of version 1")
        require(not entries or own == (terms.digest if 1 in versions else "sha512"), "other hash")
        require(stated == terms and terms.count == len(entries), "wrong terms or count")
        require(hashlib.new(own, b"".join(statements)).hexdigest() == seal[own], "wrong hash")
        if key := keys.get(seal["key"]):
            alg, _, v1_hash = SCHEMES[len(key)]
            require(seal["alg"] == alg and (seal["v"] == 2 or own == v1_hash), "wrong alg or hash")
            require(signed(key, seal, statement), "bad signature on a seal")
            signers.add(key)
    require(len(signers) >= max(args.threshold, 1), "too few signers")
    require(terms.expires is None or time.time() <= terms.expires, "expired")
    require(args.label in (None, terms.label), "wrong label")
    if args.min_serial is not None:
        require(terms.serial is not None and terms.serial >= args.min_serial, "stale")
    require(args.follow_links or not terms.follow_links, "follows links")
    return terms, dict(zip(paths, zip(entries, statements)))


def digest_of(content, digest):
    name = digest.removeprefix("fsverity-")
    if name != digest:
        level, root = content, b""
        while level and len(root) != hashlib.new(name).digest_size:
            blocks = (level[i : i + 4096].ljust(4096, b"\0") for i in range(0, len(level), 4096))
            level = root = b"".join(hashlib.new(name, block).digest() for block in blocks)
        head = bytes([1, 1 if name == "sha256" else 2, 12, 0, 0, 0, 0, 0])
        content = head + len(content).to_bytes(8, "little") + root.ljust(240, b"\0")
    return hashlib.new(name, content).hexdigest()


def names_match(globs, names):
    if globs[:1] == [b"**"]:
        return any(names_match(globs[1:], names[i:]) for i in range(len(names) + 1))
    if not globs or not names:
        return globs == names
    return fnmatch(globs[0], names[0], 0) == 0 and names_match(globs[1:], names[1:])


def excluded(glob, path, is_dir):
    body, names = glob.removesuffix(b"/"), path.split(b"/")
    globs = (body.removeprefix(b"/") if b"/" in body else b"**/" + body).split(b"/")
    globs += [b"*"] * (globs[-1] == b"**")
    deepest = len(names) if is_dir or body == glob else len(names) - 1
    return any(names_match(globs, names[: i + 1]) for i in range(deepest))


def find(path, follow):
    """Return the type and status of what is at a path, or two Nones. A dead link stays a link."""
    parent = os.path.dirname(path)
    if not os.path.lexists(path) or (parent and find(parent, follow)[0] != "dir"):
        return None, None
    status = os.stat(path, follow_symlinks=follow and os.path.exists(path))
    return TYPES.get(stat.S_IFMT(status.st_mode), "other"), status


def check_entry(path, e, statement, terms, key):
    """Steps 5 and 6. Return the reason for a failure, or None."""
    if terms.seal == "seal-only" and ("key" in e or "sig_b64" in e):
        return "bad_signature"
    if key and not (e.get("key") == terms.entry_key and signed(key, e, statement)):
        return "bad_signature"
    kind, status = find(path, terms.follow_links)
    if not kind or (kind == "link" and terms.follow_links):
        return "missing"
    if kind != e["type"]:
        return "modified"
    found = {"mode": f"{stat.S_IMODE(status.st_mode):04o}"}
    if kind != "dir":
        content = os.readlink(path) if kind == "link" else open(path, "rb").read()
        found |= {"size": len(content), terms.digest: digest_of(content, terms.digest)}
    return "modified" if any(e.get(k, found[k]) != found[k] for k in found) else None


def walk(path, terms, list_path, above=()):
    """Step 7. Yield each path at or beneath this one that needs an entry."""
    kind, status = find(path, terms.follow_links)
    real = os.path.realpath(path)
    if not kind or (kind == "file" and real == list_path):
        return
    if path != b"." and any(excluded(glob, path, kind == "dir") for glob in terms.exclude):
        return
    if path != b"." and (kind != "dir" or terms.modes or real in above):
        yield path
    for name in os.listdir(path) if kind == "dir" and real not in above else []:
        yield from walk((path + b"/" + name).removeprefix(b"./"), terms, list_path, (*above, real))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list")
    parser.add_argument("root")
    parser.add_argument("keys", nargs="+", type=argparse.FileType("rb"))
    parser.add_argument("--threshold", type=int, default=1)
    parser.add_argument("--label")
    parser.add_argument("--min-serial", type=int)
    parser.add_argument("--follow-links", action="store_true")
    args = parser.parse_args()
    locale.setlocale(locale.LC_ALL, "C")  # So that fnmatch(3) goes byte by byte.
    keys = {hashlib.sha256(raw).hexdigest(): raw for raw in (file.read() for file in args.keys)}
    try:
        terms, entries = check_list(args, keys)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        print(f"list rejected: {error}")
        return 1
    list_path, key = os.path.realpath(os.fsencode(args.list)), keys.get(terms.entry_key)
    os.chdir(args.root)
    reasons = {path: "added" for root in terms.roots for path in walk(root, terms, list_path)}
    reasons |= {path: check_entry(path, *entries[path], terms, key) for path in entries}
    failures = [path + b" " + why.encode() + b"\n" for path, why in reasons.items() if why]
    sys.stdout.buffer.writelines(sorted(failures))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
