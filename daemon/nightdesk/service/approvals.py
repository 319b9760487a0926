"""The user's answers to what runs asked for, were refused, or staged."""

from nightdesk.jobs.built_in import is_built_in
from nightdesk.jobs.entry import Entry
from nightdesk.protocol.approvals import Action, ActionState, DecideAction, ListActions
from nightdesk.protocol.problems import Fix, Problem, Remedy, not_found
from nightdesk.service.editing import rewrite
from nightdesk.service.state import Service, handles
from nightdesk.tools import file_changes
from nightdesk.tools.actions import OPEN, Effect
from nightdesk.tools.made_jobs import make_offspring
from nightdesk.tools.server_call import MayHaveActed, call_server_tool


@handles
def list_actions(service: Service, request: ListActions) -> list[Action]:
    if request.run is not None:
        return service.desk.actions.of_run(request.run)
    profile = service.profile_filter(request.profile)
    states = (*OPEN, ActionState.REFUSED) if request.refused else OPEN
    return service.desk.actions.in_states(states, profile)


@handles
def decide_action(service: Service, request: DecideAction) -> Action:
    desk = service.desk
    action, effect = desk.actions.get(request.action), desk.actions.effect(request.action)
    if action.state is ActionState.STAGED:
        _settle_staged(service, action, effect, apply=request.answer != "deny")
        return desk.actions.get(action.id)
    if action.state not in (ActionState.PENDING, ActionState.REFUSED):
        raise not_found(f"Action {action.id} is already {action.state}.", Fix.LIST_APPROVALS)
    if action.state is ActionState.REFUSED and request.answer == "once":
        raise Problem(
            "That run has gone on without it.",
            "You can grant it for later runs.",
            Remedy(Fix.GRANT_ACTION, str(action.id)),
        )
    with desk.lock:
        if is_built_in(action.job):
            entry = desk.catalog.built_in(desk.settings.profile(action.profile), action.job)
        else:
            entry = service.find(action.job, action.profile)
        if request.answer == "always":
            _grant(service, entry, action, effect)
        if action.state is ActionState.REFUSED:
            desk.actions.move(
                action.id, action.state, ActionState.GRANTED if request.answer == "always" else ActionState.DENIED
            )
        elif desk.actions.move(
            action.id, action.state, ActionState.DECLINED if request.answer == "deny" else ActionState.APPROVED
        ):
            desk.alert(entry, None)
            if service.engine:
                service.engine.runner.resume(entry)
    return desk.actions.get(action.id)


def _grant(service: Service, entry: Entry, action: Action, effect: Effect) -> None:
    """Saved in the job's file, where the user can see it and take it back."""
    if entry.job is None or effect.grant is None or action.offer is None:
        raise entry.error or Problem("This can't be granted to the job.", "Edit the job instead.")
    granted = {
        key: list(dict.fromkeys([*getattr(entry.job, key), value])) for key, value in effect.grant.additions.items()
    }
    if entry.is_chat:
        entry.profile.file.change({("chat", key): values for key, values in granted.items()})
    else:
        rewrite(service.desk, entry, granted)


def _settle_staged(service: Service, action: Action, effect: Effect, *, apply: bool) -> None:
    desk = service.desk
    if desk.ledger.get(action.run).finished_at is None:
        raise Problem("Its run is still making the plan.", "Wait for it to end.")
    # Marked first, so that two clicks or a crash never apply it twice.
    moved = desk.actions.move(action.id, ActionState.STAGED, ActionState.DONE if apply else ActionState.DENIED)
    if not (moved and apply):
        return
    try:
        if effect.edits:
            file_changes.apply(effect)
            return
        entry, arguments = service.find(action.job, action.profile), effect.arguments
        if entry.job is None:
            raise entry.error or Problem("The job is gone.")
        if action.tool == "notepad":
            value = arguments.get("value", "") if arguments["action"] == "set" else None
            desk.notepads.write(entry.uid, arguments.get("key", ""), value)
        elif action.tool == "create_job":
            make_offspring(desk, entry, entry.job, arguments)
        else:
            if not all(server.url for server in entry.profile.file.read().mcp.values()):
                service.sandbox().check()
            call_server_tool(desk, entry, action.tool, arguments)
    except (Problem, OSError) as error:
        if not isinstance(error, MayHaveActed):
            desk.actions.move(action.id, ActionState.DONE, ActionState.STAGED)
        raise
