from nightdesk.protocol.daemon import Hello, Subscribe
from nightdesk.service.dispatch import handler_of, load_all_handlers, request_types
from nightdesk.service.handlers import HANDLERS
from tests.support.embedded import EmbeddedLab


def test_each_request_has_a_handler_whose_parts_can_be_made(lab):
    load_all_handlers()
    assert set(request_types()) - {Hello, Subscribe} == HANDLERS.keys()
    with EmbeddedLab(lab.root) as inside:
        for shape in HANDLERS:
            for name, kind in handler_of(shape).__annotations__.items():
                if name not in ("request", "return") and isinstance(kind, type):
                    assert inside.parts.get(kind)
