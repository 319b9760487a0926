from nightdesk.models.known_keys import KnownKeys


def test_a_key_that_is_added_while_another_is_being_added_is_redacted_too():
    keys = KnownKeys(None)

    class Interrupted(str):
        """Stands for a thread that is switched out halfway."""

        def __hash__(self):
            keys.add("second-key")
            return super().__hash__()

    keys.add(Interrupted("first-key"))
    assert keys.redactor().text("first-key second-key") == "[redacted] [redacted]"
