"""The daemon's real parts inside the test's own process, where a fault can be put under them."""

from nightdesk.daemon.assembly import assemble
from nightdesk.daemon.engine import Engine
from nightdesk.daemon.lifetime import Lifetime
from nightdesk.daemon.stores import Stores
from nightdesk.protocol.daemon import Owner
from nightdesk.service.dispatch import handle
from tests.support.lab import Lab


class EmbeddedLab(Lab):
    def __enter__(self):
        self.home.create()
        self.home.lock.touch()
        self.stores, life = Stores(self.home, owner=True), Lifetime(Owner.INDEPENDENT)
        self.parts = assemble(self.stores)
        self._engine = Engine(self.stores, self.parts, life)
        self._engine.start()
        return self

    def __exit__(self, *_):
        self._engine.stop(0)

    def call(self, request):
        return handle(self.parts, request)
