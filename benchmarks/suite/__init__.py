"""One benchmark a file. Each also has a line here and a marked section in docs/figures.md."""

from benchmarks.suite import agents, cost, evidence, speed, storage, workers

BENCHMARKS = {
    "evidence": evidence.BENCHMARK,
    "agents": agents.BENCHMARK,
    "cost": cost.BENCHMARK,
    "speed": speed.BENCHMARK,
    "storage": storage.BENCHMARK,
    "workers": workers.BENCHMARK,
}
