"""One benchmark a file. Each also has a line here and a marked section in docs/figures.md."""

from benchmarks.suite import (
    agents,
    choices,
    cost,
    count,
    deployments,
    evidence,
    external,
    meaning,
    middleware,
    overview,
    pace,
    speed,
    storage,
    tasks,
    unseen,
    waiting,
    windows,
    workers,
)

BENCHMARKS = {
    "evidence": evidence.BENCHMARK,
    "agents": agents.BENCHMARK,
    "cost": cost.BENCHMARK,
    "overview": overview.BENCHMARK,
    "unseen": unseen.BENCHMARK,
    "choices": choices.BENCHMARK,
    "tasks": tasks.BENCHMARK,
    "count": count.BENCHMARK,
    "speed": speed.BENCHMARK,
    "pace": pace.BENCHMARK,
    "windows": windows.BENCHMARK,
    "middleware": middleware.BENCHMARK,
    "storage": storage.BENCHMARK,
    "deployments": deployments.BENCHMARK,
    "workers": workers.BENCHMARK,
    "waiting": waiting.BENCHMARK,
    "external": external.BENCHMARK,
    "meaning": meaning.BENCHMARK,  # last, since a failed download ends the run
}
