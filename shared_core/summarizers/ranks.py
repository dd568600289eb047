"""The base score of each sort of item. When room is short, the lowest scores are dropped first."""

TASK = 14.0
"""The request that the open turn is working on."""
RULE = 10.0
"""A standing rule, or a fact about the user that must not be missed, such as an allergy."""
PLAN = 10.5
FAILURE = 10.5
CHANGE = 10.0
IDENTIFIER = 10.0
"""An id that a tool took or gave. It is printed on its own only if no other line has it."""
RECORD = 8.5
"""What a tool returned about something, with its id."""
VALUES = 8.0
"""A user's sentence that holds an id or another exact value."""
REQUEST = 8.8
"""One of the user's last few requests to an agent."""
CHANGING_COMMAND = 7.0
FACT = 6.0
READ = 6.0
"""The name of a file or page."""
COMMAND = 5.0
DECISION = 4.0
OTHER = 1.0

RECENCY = 2.0
"""The most that being recent adds to a score."""
DETAIL = 2.0
"""How much lower each longer wording of an item scores than the next shorter one."""
