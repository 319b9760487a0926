from nightdesk.protocol.jobs import CreateJob, ShowJob
from nightdesk.protocol.profiles import EditProfile
from nightdesk.tools.made_jobs import make_offspring


def test_a_reminder_that_a_run_makes_keeps_to_its_makers_time_zone(sim):
    sim.ask(EditProfile("default", allow_agent_scheduling="true"))
    sim.ask(CreateJob({"name": "maker", "timezone": "Asia/Tokyo"}, "Plan"))
    maker = sim.desk.catalog.find("maker", None)
    wanted = {"name": "call", "schedule": "tomorrow at 9am", "text": "Call", "reminder": True}
    make_offspring(sim.desk, maker, maker.job, wanted)
    assert sim.ask(ShowJob("call")).next_run_at.isoformat() == "2037-01-08T09:00:00+09:00"
