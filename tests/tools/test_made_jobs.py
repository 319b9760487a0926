from nightdesk.protocol.jobs import CreateJob, ShowJob
from nightdesk.protocol.profiles import EditProfile
from nightdesk.tools.actions import Effect
from nightdesk.tools.registry import tool_named
from nightdesk.tools.tool import Toolkit


def test_a_reminder_that_a_run_makes_keeps_to_its_makers_time_zone(sim):
    sim.ask(EditProfile("default", allow_agent_scheduling="true"))
    sim.ask(CreateJob({"name": "maker", "timezone": "Asia/Tokyo"}, "Plan"))
    maker = sim.stores.catalog.find("maker", None)
    wanted = {"name": "call", "schedule": "tomorrow at 9am", "text": "Call", "reminder": True}
    tool_named("create_job").apply(Effect(wanted), maker, maker.job, sim.parts.get(Toolkit))
    assert sim.ask(ShowJob("call")).next_run_at.isoformat() == "2037-01-08T09:00:00+09:00"
