"""Random folders and random shell commands for them, and a way to compare every byte and mode."""

import os
import shlex
import stat

NAMES = ["a", "b", "notes.md", ".hidden", "with space", "café", "-dash", "line\nbreak", os.fsdecode(b"caf\xe9"), ".git"]
MODES = [0o644, 0o600, 0o755, 0o444, 0o700, 0o555, 0o000]


def picture(folder):
    """It puts back each mode that it has to change to look."""
    found = {}
    for entry in os.scandir(folder):
        mode = entry.stat(follow_symlinks=False).st_mode
        if entry.is_symlink():
            found[entry.name] = os.readlink(entry)
            continue
        shut = not os.access(entry, os.R_OK | os.X_OK if entry.is_dir() else os.R_OK)
        if shut:
            os.chmod(entry, 0o700)
        if entry.is_dir():
            found[entry.name] = stat.filemode(mode), picture(entry.path)
        else:
            with open(entry, "rb") as file:
                found[entry.name] = stat.filemode(mode), file.read()
        if shut:
            os.chmod(entry, stat.S_IMODE(mode))
    return found


def grow(rng, folder, depth=3):
    for name in rng.sample(NAMES, rng.randint(0, 5)):
        path, kind = folder / name, rng.choice(["file", "file", "folder", "link"])
        if kind == "link":
            path.symlink_to(rng.choice(NAMES))
            continue
        if kind == "folder" and depth:
            path.mkdir()
            grow(rng, path, depth - 1)
        else:
            path.write_bytes(rng.choice([b"", b"same", rng.randbytes(rng.choice([5, 3000, 1_100_000]))]))
        if rng.random() < 0.3:
            path.chmod(rng.choice(MODES))


def commands(rng, count):
    def path():
        return shlex.quote("./" + "/".join(rng.choices(NAMES, k=rng.choice([1, 1, 2, 3]))))

    forms = [
        lambda: f"rm -rf {path()}",
        lambda: f"mv {path()} {path()}",
        lambda: f"cp -a {path()} {path()}",
        lambda: f"mkdir -p {path()}",
        lambda: f"echo {rng.random()} > {path()}",
        lambda: f"echo more >> {path()}",
        lambda: f"printf SAME > {path()}",
        lambda: f": > {path()}",
        lambda: f"ln -sfn {shlex.quote(rng.choice(NAMES))} {path()}",
        lambda: f"ln {path()} {path()}",
        lambda: f"chmod {rng.choice(MODES):o} {path()}",
        lambda: f'p={path()}; rm -rf "$p"; mkdir "$p"; echo x > "$p/a"',
        lambda: f'p={path()}; rm -rf "$p"; echo x > "$p"',
    ]
    return "\n".join(rng.choice(forms)() for _ in range(count))
