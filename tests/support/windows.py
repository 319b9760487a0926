"""A pytest plug-in that lets the suite run on Windows, and says what can't. Elsewhere it does nothing."""

import os
import sys
import time
from fnmatch import fnmatchcase
from unittest.mock import MagicMock

import pytest

ON_WINDOWS = sys.platform == "win32"
_SYSTEM_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME")

# Each entry is the start of a node id, after "tests/", without "test_" and ".py". It may hold a *.
NEED_LINUX = {
    "its script is bash, in the sandbox": """
        agent/agent_runs::a_scripts_output_goes
        agent/chat::memory_is_written_directly
        agent/memory_and_monitors::a_change_counts
        agent/memory_and_monitors::a_script
        agent/memory_and_monitors::continuity
        agent/memory_and_monitors::notes_survive
        api/daemon::a_long_data_folder_path
        api/daemon::after_kill_9
        cli/jobs::follow_prints
        cli/jobs::run_starts_the_daemon
        cli/profiles::a_profile_is_renamed
        cli/profiles::no_run_reaches
        desktop/bot::ask_about_this
        desktop/daemon_owner::quit_can_wait
        desktop/daemon_owner::the_switch_changes
        desktop/first_start::every_template
        desktop/health::health_shows
        desktop/inbox::a_result_is_compared
        desktop/inbox::results_are_marked
        desktop/jobs::a_broken_file_and_a_changed_script
        desktop/jobs::a_running_job_streams
        desktop/jobs::a_script_is_tested
        desktop/tray::the_menu_runs
        runs/crashes::a_daemon_that_is_stopping
        runs/crashes::a_gigabyte
        runs/crashes::a_job_that_is_removed
        runs/crashes::a_short_soak
        runs/scripts::a_background
        runs/scripts::a_f
        runs/scripts::a_job_never
        runs/scripts::a_missing
        runs/scripts::a_privileged
        runs/scripts::a_script_beside
        runs/scripts::a_time_out
        runs/scripts::no_output
        runs/scripts::odd_bytes
        runs/scripts::runs_past
        runs/trouble::a_backlog
        runs/trouble::a_failed_one_shot
        runs/trouble::a_one_shot_waits
        runs/trouble::a_success_shows
    """,
    "its agent uses bash, files or a local MCP server, in the sandbox": """
        agent/agent_runs::a_worker_and_its_shell
        agent/agent_runs::the_example_job
        agent/agent_runs::the_other_providers
        agent/agent_runs::tools_work_inside
        agent/mcp_and_skills::an_mcp_server_ends
        agent/memory_and_monitors::the_notepad_is_shared
        agent/memory_and_monitors::the_walk_through
        agent/trust::a_dry_run
        agent/trust::a_held_run
        agent/trust::a_stored_key
        agent/trust::al
        agent/trust::an_
        agent/trust::manual_refuses
        agent/trust::the_shell
        desktop/agents::a_held_run
        desktop/agents::a_refusal
        memory/dreams::a_page_that_says
        runs/trouble::a_passing_fault
    """,
    "it needs bubblewrap": """
        runs/crashes::a_full_disk
        sandbox/as_ordinary_user
        sandbox/confinement
    """,
    "it needs POSIX signals, terminals or counters": """
        agent/pins_and_money::restoring_the_default
        api/daemon::sigterm
        api/daemon::the_idle_daemon
        system/login::for_an_upgrade
    """,
    "it needs symbolic links": """
        agent/mcp_and_skills::skills_and_the_folders
        runs/crashes::an_archive
    """,
    "it needs systemd, sh or the XDG tools": """
        system/login::systemd
        system/login::the_
    """,
}
NEED_AN_APP_CONTAINER = """
    sandbox/contract::a_kill
    sandbox/contract::it_gets
    sandbox/contract::only_what
    sandbox/contract::there_is_no
    sandbox/contract::this_systems
"""

if ON_WINDOWS:
    # Only tests that are skipped use these, but their files must load.
    sys.modules.update({name: MagicMock() for name in ("jeepney", "jeepney.io", "jeepney.io.blocking", "pty")})
    time.tzset = lambda: None


def environment(root):
    """What a lab's processes need besides HOME."""
    if not ON_WINDOWS:
        return {}
    return {name: os.environ[name] for name in _SYSTEM_VARIABLES} | {"USERPROFILE": str(root / "home")}


def pytest_collection_modifyitems(items):
    for item in items if ON_WINDOWS else ():
        if reason := _reason_to_skip(item):
            item.add_marker(pytest.mark.skip(reason=reason))


def _reason_to_skip(item):
    import ctypes

    name = item.nodeid.removeprefix("tests/").replace("test_", "", 2).replace(".py::", "::", 1)

    def among(entries):
        return any(fnmatchcase(name, f"{entry}*") for entry in entries.split())

    if "session" in item.fixturenames:
        return "Linux only: it needs D-Bus or X11"
    if among(NEED_AN_APP_CONTAINER) and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        return "Wine has no AppContainer"
    return next((f"Linux only: {reason}" for reason, entries in NEED_LINUX.items() if among(entries)), None)
