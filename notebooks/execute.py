"""Runs the notebooks and saves their outputs. Unlike jupyter-execute, it leaves no timings in them."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

if __name__ == "__main__":
    folder = Path(__file__).parent
    for path in sorted(folder.glob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, record_timing=False, coalesce_streams=True, resources=resources).execute()
        nbformat.write(notebook, path)
        print(path.name)
