from tests.support.model_server import Refuse

KEY = "sk-test-0123456789abcdef"


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_a_key_goes_to_the_keyring_and_to_the_provider_and_nowhere_else(keyring, live, model):
    live.cli("provider", "add", "mock", "--base-url", model.url)
    live.cli("key", "set", "mock", stdin=KEY + "\n")
    assert live.json("provider", "test", "mock")["reply"] == "hi"
    assert model.seen[0].headers["authorization"] == f"Bearer {KEY}"

    live.cli("profile", "edit", "default", "--provider", "mock", "--model", "test-model")
    model.script = [Refuse(401, f"Incorrect API key: {KEY}")]
    run, output = live.run(live.create("Hi"))
    assert run.status == "failed" and "Incorrect API key: [redacted]" in output
    assert files_holding(live.root, KEY) == []

    live.cli("key", "remove", "mock")
    assert live.json("provider", "list")[0]["key"] == "none"


def test_a_key_can_come_from_the_environment_and_no_other_key_is_sent(lab, model):
    lab.env |= {"MY_KEY": KEY, "OPENAI_API_KEY": "sk-other", "OPENAI_ORG_ID": "org-other"}
    lab.cli("provider", "add", "keyed", "--base-url", model.url, "--key-env", "MY_KEY")
    lab.cli("provider", "add", "local", "--base-url", model.url)
    for name in ("keyed", "local"):
        lab.cli("provider", "test", name, "--model", "m")
    assert model.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert "-other" not in str(model.seen[1].headers) and KEY not in str(model.seen[1].headers)


def test_without_a_keyring_the_error_names_the_alternative(lab):
    assert "--key-env" in lab.cli("key", "set", "openai", stdin=KEY, code=1).stderr
    assert files_holding(lab.root, KEY) == [] and lab.json("provider", "list") == []


def test_a_locked_keyring_says_so_and_does_not_hang(keyring, lab):
    lab.cli("key", "set", "openai", stdin=KEY)
    keyring.lock_keyring()
    assert "locked" in lab.cli("key", "set", "openai", stdin=KEY, code=1).stderr


def test_a_missing_key_blocks_the_job_with_one_alert(live):
    live.cli("provider", "add", "anthropic")
    live.cli("profile", "edit", "default", "--provider", "anthropic", "--model", "m")
    job = live.create("Hi")
    for _ in range(2):
        run, _ = live.run(job)
        assert (run.status, run.reason) == ("skipped", "blocked_config")
        assert "key set anthropic" in live.json("runs")[0]["error"]
    assert [item.kind for item in live.inbox()] == ["alert"]


def test_bad_provider_settings_are_refused_and_a_pasted_key_is_not_repeated(lab):
    assert "--base-url" in lab.cli("provider", "add", "mystery", code=1).stderr
    assert "not a URL" in lab.cli("provider", "add", "x", "--base-url", "localhost:80", code=1).stderr
    assert KEY not in lab.cli("provider", "add", "openai", "--key-env", KEY, code=1).stderr
    assert KEY not in lab.cli("key", "set", KEY, stdin="x", code=1).stderr
    assert not lab.home.config.exists()


def test_changing_settings_keeps_comments_and_a_typo_is_reported(lab):
    lab.home.create()
    lab.home.config.write_text("# mine\n[limits]\nscripts = 2  # slow disk\n")
    lab.cli("provider", "add", "ollama")
    assert lab.home.config.read_text().startswith("# mine\n[limits]\nscripts = 2  # slow disk\n")
    assert [provider["name"] for provider in lab.json("provider", "list")] == ["ollama"]
    lab.home.config.write_text("[limits]\nscrpts = 2\n")
    assert lab.json("status")["problems"] == ['config.toml: unknown key "scrpts". Did you mean "scripts"?']


def test_a_job_is_no_longer_shown_as_blocked_once_its_provider_is_changed(bot, model):
    bot.cli("provider", "add", "mock", "--base-url", model.url, "--key-env", "NOT_SET")
    assert bot.run(job := bot.create("Say hi"))[0].reason == "blocked_config" and bot.json("show", job)["error"]
    bot.cli("provider", "add", "mock", "--key-env", "")
    assert bot.json("show", job)["error"] is None
