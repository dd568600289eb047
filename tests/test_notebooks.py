import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.versions import MIDDLEWARE, needs

FOLDER = Path(__file__).parent.parent / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def faults(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    return [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]


def shown(notebook):
    """The kinds of output that each code cell has."""
    return [
        {kind for output in cell.outputs for kind in output.get("data", ["printed"])}
        for cell in code_cells(notebook)
    ]


def test_the_quick_start_links_to_every_other_notebook():
    links = re.findall(r"\]\((\w+\.ipynb)\)", (FOLDER / "quickstart.ipynb").read_text(encoding="utf-8"))
    assert sorted([*links, "quickstart.ipynb"]) == [path.name for path in NOTEBOOKS]


@each_notebook
def test_a_notebook_is_saved_with_its_outputs_and_no_error(path):
    notebook = read(path)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert any(shown(notebook))
    assert faults(notebook) == []


@each_notebook
def test_a_saved_notebook_is_small_and_holds_no_path_or_timing(path):
    text = path.read_text(encoding="utf-8")
    assert len(text) < 150_000
    assert re.findall(r"[\s\"'(]/(?:home|Users|tmp|usr|var)/|site-packages| at 0x|iopub\.", text) == []


@each_notebook
def test_one_marked_cell_makes_the_stand_in(path):
    (cell,) = [cell for cell in code_cells(read(path)) if "StandIn" in cell.source]
    assert cell.source.startswith("# STAND-IN.")
    assert cell.source.endswith("llm = StandIn()")


@each_notebook
def test_the_links_of_a_notebook_lead_to_files(path):
    prose = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([^)#]+)", prose)
    assert links
    assert [link for link in links if not (FOLDER / link).exists()] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.name, marks=[needs(MIDDLEWARE)] if path.stem == "agent" else [])
        for path in NOTEBOOKS
    ],
)
def test_a_notebook_runs_with_no_key_and_no_warning(name, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    folder = shutil.copytree(FOLDER, tmp_path / "notebooks")
    notebook = read(folder / name)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": folder}}).execute()
    assert faults(notebook) == []
    assert shown(notebook) == shown(read(FOLDER / name))
