"""OpenClaw and nanobot, whose records have one shape."""

import shlex
from typing import Any

from nightdesk.jobs.importers import background
from nightdesk.jobs.importers.incoming import SANDBOXED, Incoming, Record, instant, is_on, read_each, text_of
from nightdesk.protocol.job_keys import Effort

_KNOWN = """id name displayName description enabled schedule payload state delivery trigger createdAtMs updatedAtMs
deleteAfterRun sessionTarget wakeMode scheduledToolPolicy configRevision nextRunAtMs lastRunAtMs lastRunStatus
lastDelivered lastDeliveryStatus lastFailureNotificationDeliveryStatus agentId effectiveAgentId status"""
_KNOWN_IN_PAYLOAD = """kind message text argv cwd env model thinking timeoutSeconds toolsAllow deliver channel to
channelMeta sessionKey originChannel originChatId originMetadata bindingVersion"""


def read_claw(records: list[Any]) -> list[Incoming]:
    is_openclaw = any(isinstance(record, dict) and "sessionTarget" in record for record in records)
    return read_each("OpenClaw" if is_openclaw else "nanobot", records, _read)


def _read(job: Incoming, record: Record) -> None:
    payload = record["payload"]
    job.text = text_of(payload.get("message") or payload.get("text"))
    if payload["kind"] in ("system_event", "heartbeat") or record.get("declarationKey"):
        job.leave_out(f"It is {job.source}'s own housekeeping.")
        return
    if payload["kind"] == "command":
        command = shlex.join(payload["argv"])
        if background.leaves_work_behind(command):
            command = background.waiting_for_all(job, command)
        job.settings |= {"kind": "script", "command": command, "workdir": payload.get("cwd") or ""}
        job.settings["env"] = {name: str(value) for name, value in (payload.get("env") or {}).items()}
    else:
        provider, _, model = (payload.get("model") or "").partition("/")
        job.settings |= {"provider": provider, "model": model} if model else {"model": provider}
        if effort := payload.get("thinking"):
            if (effort := effort.replace("off", "none")) in tuple(Effort):
                job.settings["reasoning_effort"] = effort
            else:
                job.notes.append(f'The thinking level "{effort}" doesn\'t carry over.')
    if payload.get("timeoutSeconds"):
        job.settings["timeout"] = f"{payload['timeoutSeconds']}s"
    _timing(job, record)
    _delivery(job, record.get("delivery") or {}, payload)
    if record.get("trigger"):
        job.enabled = False
        job.notes.append("Its JavaScript trigger doesn't carry over, so it stays paused. Give it a monitor first.")
    if (tools := payload.get("toolsAllow")) and "*" not in tools:
        job.notes.append(f"It was limited to these tools: {', '.join(tools)}. Give it a policy for that.")
    job.notes.append(SANDBOXED)
    job.mention_unknown(record | payload, f"{_KNOWN} {_KNOWN_IN_PAYLOAD}".split())


def _timing(job: Incoming, record: Record) -> None:
    schedule, next_run = record["schedule"], (record.get("state") or {}).get("nextRunAtMs")
    if schedule["kind"] == "at":
        job.run_once(instant(schedule.get("at") or schedule["atMs"]) or 0)
    elif schedule["kind"] == "every":
        job.repeat_every(float(schedule["everyMs"]), instant(schedule.get("anchorMs") or next_run))
    elif schedule["kind"] == "cron":
        stagger = int(schedule.get("staggerMs") or 0)
        job.follow_cron(schedule["expr"], schedule.get("tz"), None if stagger else next_run)
        job.settings["jitter"] = f"{stagger // 1000}s" if stagger >= 1000 else ""
    else:
        job.leave_out(f'A schedule of the kind "{schedule["kind"]}" doesn\'t carry over.')


def _delivery(job: Incoming, delivery: Record, payload: Record) -> None:
    channel = delivery.get("channel") or payload.get("channel") or payload.get("originChannel")
    if delivery.get("mode") == "none":
        job.settings["deliver"] = "local"
    elif delivery or channel or is_on(payload.get("deliver")):
        job.notes.append(
            f"Delivery to {delivery.get('to') or channel or 'a chat'} doesn't carry over. Its results go to the inbox."
        )
