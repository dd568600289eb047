"""A generated day of work: unrelated jobs in turn, heavy with logs and configs, with planted facts."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, cycle

from benchmarks import judge
from benchmarks.data import Message

Line = Callable[[random.Random, int], str]
_HOSTS = ("ledger", "courier", "gateway", "thumbnailer", "mailroom", "search")


@dataclass(frozen=True)
class Plant:
    kind: str
    speaker: str
    statement: str
    question: str
    evidence: str
    """Stands in the statement and nowhere else."""


@dataclass(frozen=True)
class Job:
    openings: Sequence[str]
    """A stint starts with one of these, and goes on with follow-ups that name no task."""
    dumps: Sequence[Line]
    plants: Sequence[Plant]


@dataclass(frozen=True)
class Workday:
    turns: Sequence[tuple[Message, Message]]
    plants: Sequence[Plant]


def _service_log(r: random.Random, n: int) -> str:
    event = r.choice(["GET /v2/orders 200", "POST /v2/carts 201", "GET /healthz 200", "upstream reset 502"])
    clock = f"09:{n // 60 % 60:02}:{n % 60:02}"
    return f"{clock} INFO {r.choice(_HOSTS)} req={r.getrandbits(32):08x} {event} in {r.randint(2, 900)}ms"


def _config(r: random.Random, _: int) -> str:
    key = r.choice(["replicas", "cpu_millis", "memory_mb", "retry_ms", "queue_depth", "idle_seconds"])
    return f"{r.choice(_HOSTS)}.{r.choice(['blue', 'green', 'canary'])}.{key} = {r.randint(1, 4000)}"


def _quote(r: random.Random, n: int) -> str:
    name, price = r.choice(["NRTH", "KELP", "ORBT", "VELA"]), r.uniform(20, 300)
    return f"2026-01-{n % 28 + 1:02},{name},{price:.2f},{price * 1.02:.2f},{r.randint(10_000, 900_000)}"


def _test_run(r: random.Random, _: int) -> str:
    case = f"test_{r.choice(['reads', 'rejects', 'merges', 'sorts'])}_{r.choice(['rows', 'totals', 'names'])}"
    return f"tests/test_{r.choice(['invoice', 'export', 'tax'])}.py::{case}[{r.randint(0, 99)}] PASSED"


def _source(r: random.Random, _: int) -> str:
    a, b = r.sample(["amount", "rate", "total", "rebate", "balance", "fee"], 2)
    return f"    {a} = {r.choice(['round', 'max', 'min'])}(row.{b} * {a}, {r.randint(0, 9)})"


# fmt: off
_JOBS = (
    Job(
        ["Let's deploy the ledger service to the staging server.",
         "Back to the deployment: the nginx rollout on the server looks slow.",
         "Time to deploy the release to production with docker."],
        [_service_log, _config],
        [Plant("setting", "user", "Set the gateway's read timeout to 47 seconds and keep it there.",
               "What read timeout did we choose for the gateway?", "47 seconds"),
         Plant("fix", "assistant", "The 502s stopped after we raised keepalive_requests to 8192; I checked.",
               "How did we get rid of the 502s in the deployment?", "keepalive_requests to 8192"),
         Plant("lesson", "user", "Lesson for next time: drain the queue before restarting the courier.",
               "Is there anything to do before I restart the courier?", "drain the queue"),
         Plant("setting", "assistant", "The certificates live in /srv/tls/ledger-2026 on both machines.",
               "Where are the certificates kept?", "/srv/tls/ledger-2026"),
         Plant("setting", "assistant", "The thumbnailer is running on port 9147, behind the proxy.",
               "Which port does the thumbnailer listen on?", "port 9147"),
         Plant("lesson", "assistant", "Never run the migration during the nightly backup, as it locks up.",
               "When is it unsafe to migrate?", "during the nightly backup")],
    ),
    Job(
        ["Different topic: review my stock portfolio and the share prices.",
         "Back to the stock portfolio, the market has just closed."],
        [_quote],
        [Plant("setting", "user", "Put the stop-loss for KELP at 83.15 from today.",
               "What is my stop-loss on the KELP stock?", "at 83.15"),
         Plant("fix", "assistant", "The gap in the chart was fixed by using split-adjusted closes.",
               "What cured that gap in the chart?", "split-adjusted closes"),
         Plant("lesson", "user", "I learned the hard way not to buy in the first quarter hour of trading.",
               "What did I learn about when to buy?", "first quarter hour"),
         Plant("setting", "user", "No single holding may exceed 12.5% of the portfolio.",
               "How large may one holding be?", "12.5%")],
    ),
    Job(
        ["Help me debug a bug in the Python code of the invoice exporter.",
         "Let's refactor the exporter's code, one function has a bug."],
        [_test_run, _source],
        [Plant("fix", "assistant", "Switching to ROUND_HALF_EVEN fixed the missing cent, and the tests pass.",
               "How did we solve the missing cent in the code?", "ROUND_HALF_EVEN"),
         Plant("setting", "user", "We use EXPORT_BATCH=350 for the exporter.",
               "What batch size does the exporter use?", "EXPORT_BATCH=350"),
         Plant("lesson", "assistant", "Remember to freeze the clock in tests, or they fail at month end.",
               "Why did the tests fail at the end of the month?", "freeze the clock"),
         Plant("fix", "user", "Opening the file as utf-8-sig solved the garbled header, thanks.",
               "What was the remedy for the garbled header?", "utf-8-sig")],
    ),
)
# fmt: on
_FOLLOW_UPS = (
    "Here is the next part. Does anything stand out?",
    "I ran it again and got this.",
    "And this one, from a few minutes later?",
    "Please compare this with the last one.",
    "That looks better. One more to go through.",
)
_REMARKS = (
    "I went through it from top to bottom.",
    "Most of it matches what we saw before.",
    "A few entries differ, though not by enough to matter.",
    "The middle part is the busiest.",
    "I have put the relevant entries below.",
    "The pattern is steady towards the end.",
    "It would help to see one more sample.",
)


def workday(turns: int, tokens: int, seed: int = 0) -> Workday:
    """At least `tokens` in all. The facts come early in each job, so most are far back by the end."""
    r = random.Random(seed)
    waiting = [r.sample(job.plants, len(job.plants)) for job in _JOBS]
    made: list[tuple[Message, Message]] = []
    planted: list[Plant] = []
    spent = 0
    for stint, which in enumerate(cycle(r.sample(range(len(_JOBS)), len(_JOBS)))):
        job = _JOBS[which]
        for step in range(r.randint(3, 6)):
            if len(made) == turns:
                return Workday(made, planted)
            opening = job.openings[stint // len(_JOBS) % len(job.openings)]
            prose = {"user": [r.choice(_FOLLOW_UPS) if step else opening], "assistant": r.sample(_REMARKS, 3)}
            if waiting[which]:
                planted.append(plant := waiting[which].pop())
                prose[plant.speaker].insert(1, plant.statement)
            left = turns - len(made)
            size, share = (tokens - spent) / left * (r.uniform(0.5, 1.5) if left > 2 else 1), r.random()
            question = _message("user", prose["user"], r.choice(job.dumps), size * share, r)
            answer = _message("assistant", prose["assistant"], r.choice(job.dumps), size * (1 - share), r)
            made.append((question, answer))
            spent += judge.text_tokens(question["content"]) + judge.text_tokens(answer["content"])
    raise AssertionError("The jobs cycle for ever.")


def handbook(tokens: int, subject: str) -> str:
    """Standing instructions of about `tokens`, for a system prompt or a page of notes."""
    r = random.Random(subject)
    duties = ("name the owner", "quote the source", "state the risk", "list what changed", "ask for a review")

    def rule(r: random.Random, n: int) -> str:
        return f"- For {subject} that touches the {r.choice(_HOSTS)}, {r.choice(duties)} (rule {n + 1})."

    return _lines(rule, tokens, r)


def _message(role: str, prose: Sequence[str], line: Line, tokens: float, r: random.Random) -> Message:
    return {"role": role, "content": f"{' '.join(prose)}\n\n```\n{_lines(line, tokens, r)}\n```"}


def _lines(line: Line, tokens: float, r: random.Random) -> str:
    lines = []
    for n in count():
        lines.append(line(r, n))
        tokens -= judge.text_tokens(lines[-1] + "\n")
        if tokens <= 0:
            break
    return "\n".join(lines)
