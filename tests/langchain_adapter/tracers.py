"""Reads the runs that LangChain's own tracer collects."""

from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from tests.langchain_adapter.support import chatter

WAYS = ["invoke", "stream", "ainvoke", "astream"]
FACT = "My locker code is 7731."
QUESTION = "What is my locker code?"


class Tracer(RunCollectorCallbackHandler):
    def ours(self):
        """Each run named `ctxwin`, with its parent."""

        def walk(run):
            for child in run.child_runs:
                yield from [(run, child)] if child.name == "ctxwin" else walk(child)

        assert "ctxwin" not in [run.name for run in self.traced_runs]
        return sorted((pair for run in self.traced_runs for pair in walk(run)), key=lambda p: p[1].start_time)

    def outputs(self):
        return [run.outputs for _, run in self.ours()]


def long_chat():
    return [HumanMessage(FACT), AIMessage("I will keep that in mind."), *chatter(60)]


async def run(runnable, way, input, config=None, **options):
    """The output, or the chunks."""
    result = getattr(runnable, way)(input, config, **options)
    if way == "astream":
        return [chunk async for chunk in result]
    return await result if way == "ainvoke" else list(result) if way == "stream" else result
