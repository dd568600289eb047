import gzip
import pickle
import shutil

import pytest

from tests.promises import pickles
from tests.promises.samples import DATA


@pytest.fixture
def folder(tmp_path):
    """A copy of 424c18c/, unpacked."""
    copy = shutil.copytree(DATA, tmp_path / "stored")
    for packed in copy.glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    return copy


@pytest.fixture
def unpickled(folder):
    """Loads one of the stored pickles, by name."""
    stored = pickle.loads((folder / "objects.pickle").read_bytes())
    return lambda name, places=(): pickles.loads(stored[name], {"<folder>": str(folder), **dict(places)})


@pytest.fixture
def database(postgres, folder):
    """The name of a PostgreSQL database that the dump was loaded into."""
    name = postgres.create_database()
    postgres.run((folder / "postgres.sql").read_text(encoding="utf-8"), name)
    return name
