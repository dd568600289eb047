from benchmarks.suite import external
from benchmarks.suite.storage import Scale


def test_each_arrangement_is_timed_against_the_native_store(need):
    need("langchain_community.chat_message_histories.sql")
    (table,) = external.run(None, lengths=(10,), scale=Scale(turns=1, untimed=1))
    assert table.columns == ["10 messages"]
    assert len(table.rows) == 6
    assert table.rows["ctxwin on SQLite"][0].endswith("(1.00×)")
