from nightdesk.sandbox.places import confined_environment
from nightdesk.system.processes import session_environment


def test_a_key_whose_name_starts_like_a_session_variable_is_not_passed_on(monkeypatch):
    keys = {"LANGCHAIN_API_KEY", "HOMEBREW_GITHUB_API_TOKEN", "TEMPORAL_API_KEY", "USER_TOKEN"}
    needed = {"LANG", "LC_TIME", "XDG_RUNTIME_DIR", "PATHEXT", "USERPROFILE", "PROGRAMFILES(X86)"}
    for name in keys | needed:
        monkeypatch.setenv(name, "x")
    assert session_environment().keys() & (keys | needed) == needed
    assert not confined_environment("/tmp").keys() & keys
