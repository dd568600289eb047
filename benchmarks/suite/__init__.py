"""One benchmark a file. Each also has a line here and a marked section in docs/figures.md."""

from benchmarks.suite import (
    agents,
    choices,
    cost,
    count,
    evidence,
    external,
    middleware,
    speed,
    storage,
    tasks,
    workers,
)

BENCHMARKS = {
    "evidence": evidence.BENCHMARK,
    "agents": agents.BENCHMARK,
    "cost": cost.BENCHMARK,
    "choices": choices.BENCHMARK,
    "tasks": tasks.BENCHMARK,
    "count": count.BENCHMARK,
    "speed": speed.BENCHMARK,
    "middleware": middleware.BENCHMARK,
    "storage": storage.BENCHMARK,
    "workers": workers.BENCHMARK,
    "external": external.BENCHMARK,
}
