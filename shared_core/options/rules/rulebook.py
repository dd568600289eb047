"""Applies the rules to one message: its intents, expiry and protected sentences."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from shared_core.errors import InvalidOptionError, warn
from shared_core.messages import SYSTEM_ROLES, Message, aware, digest
from shared_core.options.rules.reader import Rules, read_rules
from shared_core.runtime.cache import BoundedCache
from shared_core.runtime.threads import ask
from shared_core.text.keywords import Keywords, folded
from shared_core.text.secrets import redact
from shared_core.text.sentences import whole_sentences

Classifier = Callable[[Message], Any]
"""A function, sync or async, that returns a message's intent, a list of intents, or None."""

_REMEMBERED = 20_000
_EARLY = 0.1
"""Of its life. A message that has less left goes with one that has expired, to spare the cache."""


class Rulebook:
    def __init__(self, rules: Rules, classifier: Classifier | None = None) -> None:
        self.protects, self.expires = bool(rules.protected_terms), bool(rules.ttl_rules)
        ordered = rules._replace(intent_whitelist=frozenset()), sorted(rules.intent_whitelist)
        self.fingerprint = hashlib.blake2b(ascii(ordered).encode(), digest_size=6).hexdigest()
        self._rules, self._classifier = rules, classifier
        self._terms = Keywords(rules.protected_terms)
        self._keywords = {intent: Keywords(words) for intent, words in rules.intent_keywords.items()}
        self._classified: BoundedCache[bytes, tuple[str, ...]] = BoundedCache(_REMEMBERED)

    def intents(self, message: Message) -> tuple[str, ...]:
        """The message's intents: from its metadata, or else the classifier, or else the keywords."""
        if (given := message.metadata.get("intent")) is not None:
            return _names(given)
        if message.role in SYSTEM_ROLES:
            return ()  # A system prompt that speaks of promotions is not one.
        if self._classifier and (found := self._classify(self._classifier, message)):
            return found
        return tuple(intent for intent, words in self._keywords.items() if words.occur_in(message.text))

    def whitelists(self, message: Message) -> bool:
        whitelist = self._rules.intent_whitelist
        return bool(whitelist) and not whitelist.isdisjoint(self.intents(message))

    def expiry(self, message: Message, *, early: bool = False) -> datetime | None:
        lives = self._rules.ttl_rules
        life = min((lives[i] for i in self.intents(message) if i in lives), default=None) if lives else None
        if life is None or message.created_at is None:
            return None
        born = aware(message.created_at)
        return born + min(
            life * (1 - _EARLY * early), datetime.max - timedelta(1) - born.replace(tzinfo=None)
        )

    def has_expired(self, message: Message, now: datetime, *, early: bool = False) -> bool:
        expiry = self.expiry(message, early=early)
        return expiry is not None and expiry <= aware(now)

    def ratio(self, message: Message) -> float | None:
        """The share of `message` that a summary keeps, if a rule sets one. Of several, the highest."""
        ratios = self._rules.summary_ratios
        return (
            max((ratios[i] for i in self.intents(message) if i in ratios), default=None) if ratios else None
        )

    def protected(self, message: Message) -> list[str]:
        """The sentences of `message` that hold a protected term."""
        if not self.protects or not self._terms.occur_in(message.text):
            return []
        return [text for text in whole_sentences(redact(message.text)) if self._terms.occur_in(text)]

    def _classify(self, classifier: Classifier, message: Message) -> tuple[str, ...]:
        mark = digest(message)
        if (known := self._classified.get(mark)) is None:
            try:
                known = _names(ask(("intent", mark), classifier, message))
            except Exception as error:
                warn(f"The classifier raised {type(error).__name__}, so the message's intent is by keywords.")
                return ()
            self._classified.put(mark, known)
        return known


def rulebook_for(rules: object, classifier: Any) -> Rulebook | None:
    if classifier is not None and not callable(classifier):
        raise InvalidOptionError(f"classifier must be a function, not {type(classifier).__name__}.")
    if rules is None and classifier is None:
        return None
    return Rulebook(Rules() if rules is None else read_rules(rules), classifier)


def _names(given: object) -> tuple[str, ...]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(folded(name) for name in listed if isinstance(name, str) and name.strip())
