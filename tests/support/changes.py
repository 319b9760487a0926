"""A folder of notes, and a run that changes it in each of the four ways."""

from tests.support.model_server import Call, Say

TODO = "# To do\n\n- [ ] Renew the passport\n- [ ] Book the dentist\n- [ ] Send the tax papers\n"
TIDY = (
    "sed 's/. . Renew/[x] Renew/' todo.md > new && cat new > todo.md && rm new old-draft.md"
    " && mv scan.txt receipts/bike.txt && printf '# Index\\n' > index.md"
)


def untidy_notes(lab):
    notes = lab.user_home / "Notes"
    (notes / "receipts").mkdir(parents=True)
    (notes / "receipts" / "lamp.txt").write_text("Lamp, 40\n")
    (notes / "todo.md").write_text(TODO)
    (notes / "old-draft.md").write_text("Dear landlord,\n")
    (notes / "scan.txt").write_text("Bike, 300\n")
    (notes / "tidy.sh").write_text("echo tidy\n")
    return notes


def tidying_job(lab, model, notes, reply="Tidied.", **settings):
    model.script = [Call("shell", command=TIDY), Say(reply)]
    return lab.create("Tidy my notes", name="Tidy", workdir=str(notes), **settings)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
