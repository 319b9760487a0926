"""A user's git repository."""

import subprocess


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit_files(folder, files, message="Mine"):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-qm", message)


def make_repository(lab, files):
    (lab.user_home / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
    (folder := lab.user_home / "code" / "shop").mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    commit_files(folder, files, "First")
    return folder


def branches_of(folder):
    return git(folder, "branch", "--format=%(refname:short)").split()
