import subprocess
import sys

from tests.versions import needs


def run(code):
    return subprocess.run([sys.executable, "-W", "error", "-c", code], capture_output=True, text=True)


def test_importing_does_not_warn():
    result = run("from langchain_ctxwin import *; ContextWindowHistory(policy=BufferPolicy())")
    assert (result.returncode, result.stderr) == (0, "")


def test_without_langchain_the_error_names_the_extra():
    result = run("import sys; sys.modules['langchain_core'] = None; import langchain_ctxwin")
    assert "ctxwin[langchain]" in result.stderr.splitlines()[-1]


@needs("langchain-core>=1")  # Earlier releases import those classes themselves.
def test_with_memory_outlives_the_deprecated_classes():
    result = run(
        "import sys\n"
        "sys.modules['langchain_core.chat_history'] = None\n"
        "sys.modules['langchain_core.runnables.history'] = None\n"
        "import langchain_ctxwin as lc\n"
        "print(lc.with_memory(lambda _: 'Hello').invoke('Hi', {'configurable': {'session_id': 's'}}))\n"
        "lc.ContextWindowHistory"
    )
    assert result.stdout == "Hello\n"
    assert "Use with_memory" in result.stderr.splitlines()[-1]
