"""The options that commands share, so that each has one name and one meaning. None means not given."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Store = Annotated[
    str | None, typer.Option(metavar="PATH", help="A SQLite file or postgresql:// URL. [.ctxwin/chat.db]")
]
Session = Annotated[str | None, typer.Option(metavar="ID", help="Which conversation. [default]")]
User = Annotated[str | None, typer.Option(metavar="ID", help="Whose sessions and notes.")]
Notes = Annotated[str | None, typer.Option(metavar="FOLDER", help="The notes folder. [.ctxwin/notes]")]
Policy = Annotated[str | None, typer.Option(metavar="NAME", help="The policy. [the session's own]")]
MaxTokens = Annotated[
    int | None, typer.Option(metavar="N", help="The most that a prompt may take. [the session's own]")
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="Count as this model does. [an estimate]")]
SummarizerModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="The model that writes summaries. [built in]")
]
Endpoint = Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible API's base URL.")]
Timeout = Annotated[
    int | None, typer.Option(metavar="SECONDS", help="How long to wait for the endpoint. [60]")
]
CompactAt = Annotated[int | None, typer.Option(metavar="N", help="Compact from this many tokens. [40000]")]
AdviseAt = Annotated[
    int | None, typer.Option(metavar="N", help="Advise a new session above this many. [70000]")
]
Rounds = Annotated[int | None, typer.Option(metavar="N", help="Advise one after this many rounds. [25]")]
Transcript = Annotated[
    str, typer.Argument(metavar="FILE", help="A saved conversation; - for standard input.")
]
Conversations = Annotated[
    list[int] | None, typer.Option(metavar="N", help="Which of the file's, from 1. May be repeated. [all]")
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="openai, responses, anthropic, langchain, llamaindex, sharegpt, chatgpt, claude, claude-code, "
        "codex, gemini-cli, pi, swe-agent, tau2, langsmith, text or ctxwin. [detected]",
    ),
]
Dates = Annotated[
    str | None, typer.Option(metavar="ORDER", help="How to read 03/04/26: dmy, mdy or ymd. [detected]")
]
