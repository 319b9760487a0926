"""Scripts the mock model to propose memories and to dream."""

import json

from nightdesk.protocol.memory import ListProposals
from tests.support.model_server import Call, Say, Together


def propose(lab, model, *texts, action="add"):
    model.script = [Together(*(Call("memory", action=action, text=text) for text in texts)), Say("Done")]
    lab.run(job := lab.create("Work"))
    return job, {p.text: p.id for p in lab.call(ListProposals())}


def dreams(memory, **verdicts):
    """`verdicts` are lists of ids."""
    rulings = [{"id": n, "verdict": verdict, "reason": f"Why {n}"} for verdict, ids in verdicts.items() for n in ids]
    return Say(json.dumps({"summary": "Tidied.", "memory": memory, "proposals": rulings}))
