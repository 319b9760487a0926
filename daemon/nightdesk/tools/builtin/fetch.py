"""Gets a web page."""

from urllib.parse import urlsplit

from nightdesk.agent.messages import Ruling, RunInWorker
from nightdesk.profiles.policy import NET
from nightdesk.tools.actions import Offer
from nightdesk.tools.tool import Arguments, Tool, ToolCall, ToolRun, on_one_line


class FetchArguments(Arguments, frozen=True):
    url: str


class FetchTool(Tool[FetchArguments]):
    """Get a web page as text."""

    name, arguments = "fetch", FetchArguments
    category = NET

    def is_offered(self, run: ToolRun) -> bool:
        return bool(run.job.web or run.job.hosts)

    def examine(self, call: ToolCall[FetchArguments], run: ToolRun) -> None:
        call.words = f"Fetch {call.arguments.url}"

    def standing_approval(self, call: ToolCall[FetchArguments]) -> Offer:
        site = urlsplit(call.arguments.url).netloc.rpartition("@")[2]
        return Offer({"approved": f"fetch {on_one_line(site)}"}, f"fetch from {site} without asking")

    def act(self, call: ToolCall[FetchArguments], run: ToolRun) -> Ruling:
        arguments = {"address": call.arguments.url, "hosts": run.job.hosts, "public": not run.job.hosts}
        return RunInWorker("nightdesk.agent.fetch:fetch", arguments)


TOOL = FetchTool()
