import pytest

from nightdesk.protocol.problems import Problem
from nightdesk.workspace.links import linked_path, locate


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path.resolve() / "work"
    folder.mkdir()
    (folder / "my notes.md").write_text("Hi\n")
    (folder.parent / "outside.md").write_text("Hi\n")
    return folder


def follow(link, folder):
    return locate(linked_path(link, folder, [folder]), [folder])


@pytest.mark.parametrize("link", ["my%20notes.md", "./a/../my notes.md#top", "{folder}/my%20notes.md", "{uri}"])
def test_a_document_opens_however_it_is_linked(folder, link):
    found = follow(link.format(folder=folder, uri=(folder / "my notes.md").as_uri()), folder)
    assert (found.path, found.refusal) == (str(folder / "my notes.md"), None)


@pytest.mark.parametrize("link", ["../outside.md", "%2e%2e/outside.md", "{folder}-2/a.md", "file://host/a.md", "a%00"])
def test_a_link_out_of_the_folders_is_refused(folder, link):
    with pytest.raises(Problem, match="out of the job's folders"):
        follow(link.format(folder=folder), folder)


@pytest.mark.parametrize(
    "name", ["a.sh", "a.py", "a.desktop", "a.md.EXE", "a.bat", "a.cmd", "a.lnk", "a.command", "a.jar", "a.new", "run"]
)
def test_a_program_or_an_unknown_type_is_only_shown(folder, name):
    (folder / name).touch()
    found = follow(name, folder)
    assert "program" in found.refusal
    assert found.folder == str(folder)


def test_a_program_with_a_documents_name_is_only_shown(folder):
    (folder / "my notes.md").chmod(0o755)
    (folder / "a.txt").write_text("[Desktop Entry]\n")
    assert "program" in follow("my notes.md", folder).refusal
    assert "program" in follow("a.txt", folder).refusal


def test_a_symbolic_link_is_judged_by_its_target(folder):
    (folder / "a.sh").touch()
    for name, target in {"good.md": "my notes.md", "program.md": "a.sh", "up": ".."}.items():
        (folder / name).symlink_to(target)
    assert follow("good.md", folder).refusal is None
    assert "program" in follow("program.md", folder).refusal
    assert "leads out" in follow("up/outside.md", folder).refusal
    assert follow("up/outside.md", folder).folder == str(folder)


def test_a_bundle_is_neither_opened_nor_shown_as_a_folder(folder):
    (folder / "Tool.app").mkdir()
    assert "program" in follow("Tool.app", folder).refusal
    assert follow("Tool.app/run", folder).folder == str(folder)


def test_a_file_that_is_gone_is_shown_in_the_nearest_folder(folder):
    found = follow("gone/a.md", folder)
    assert (found.folder, found.refusal) == (str(folder), "It is not there any more.")
