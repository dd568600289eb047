"""Tiny data sets whose right scores can be worked out by hand."""

import gzip
import json

CHATTER = "The weather was mild and we talked about nothing much for quite a while, as we often do."


def say(role, content):
    return {"role": role, "content": content}


def call(call_id, **arguments):
    function = {"name": "look_up", "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }


def result(call_id, content="done"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def chatter(exchanges):
    return [say(role, f"{CHATTER} {n}") for n in range(exchanges) for role in ("user", "assistant")]


def agent_run():
    """Two calls take an id from the conversation: one from its start, one from the message before."""
    return [
        say("system", "You book flights for airline AIR-2000."),
        say("user", "My booking reference is QX7781."),
        say("assistant", "Noted."),
        *chatter(50),
        say("user", "Please cancel my booking."),
        call("a", bookings=[{"reference": "QX7781"}]),
        result("a", '{"refund_id": "RF-5512"}'),
        call("b", refund="RF-5512"),
        result("b"),
        call("c", airline="AIR-2000", invented="ZZ-9999", word="cancel"),
        result("c"),
        say("assistant", "It is cancelled."),
    ]


def locomo_chat():
    """Recency finds none, half and all of the evidence of its three scored questions."""
    texts = ["My parrot is called Biscuit.", "What a good name!"]
    texts += [message["content"] for message in chatter(25)]
    texts += ["I moved to Tromsø.", "How cold!"]
    turns = [
        {"speaker": ("Ann", "Bob")[n % 2], "dia_id": f"D1:{n + 1}", "text": text}
        for n, text in enumerate(texts)
    ]
    turns[0]["blip_caption"] = "a green bird"
    qa = [
        ("What is the parrot called?", ["D1:1"], 1),
        ("Which city is the parrot in?", ["D1:1; D1:53"], 1),
        ("Where has Ann moved?", ["D1:53", "D9:9"], 2),
        ("What is Bob's parrot called?", ["D1:1"], 5),
        ("Who is Cy?", [], 3),
    ]
    return {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": turns,
        "qa": [dict(zip(("question", "evidence", "category"), row, strict=True)) for row in qa],
    }


def write_set(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(document).encode()))


def write_data(folder):
    (folder / "locomo").mkdir(parents=True)
    (folder / "locomo" / "1.json").write_text(json.dumps(locomo_chat()))
    (folder / "tau-airline.json").write_text(json.dumps([{"traj": agent_run()}]))
    return folder
