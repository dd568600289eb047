import pytest

from shared_core import BudgetError, CtxwinWarning, is_overflow
from tests.chats import chat, user, window

WORDINGS = [
    "Error code: 400 - {'error': {'code': 'context_length_exceeded'}}",
    "Your input exceeds the context window of this model.",
    "prompt is too long: 215000 tokens > 200000 maximum",
    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    "Input Tokens Exceeded: Number of input tokens exceeds maximum length.",
    "This model's maximum context length is 65536 tokens. However, you requested 70000 tokens.",
    "TOO_MANY_TOKENS",
    "prompt too long; exceeded max context length by 429 tokens",
    "too_many_prompt_tokens",
    "Input tokens exceed the configured limit of 272000 tokens.",
    "the request exceeds the available context size, try increasing it",
    "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000",
    "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
    "Input is too long for requested model.",
    "Your request exceeded model token limit: 262144 (requested: 291351)",
    "Range of input length should be [1, 129024]",
    "invalid params, context window exceeds limit",
    "Prompt exceeds max length",
    "Please reduce the length of the messages or completion",
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
    "prompt tokens (400007) exceed model maximum (278528)",
    "The decoder prompt (length 10127) is longer than the maximum model length of 8192",
    "The input (9000 tokens) is longer than the model's context length (8192 tokens)",
    "`inputs` tokens + `max_new_tokens` must be <= 4096",
    "prompt token count of 140000 exceeds the limit of 128000",
]


class Refusal(Exception):
    def __init__(self, text, status_code=400):
        super().__init__(text)
        self.status_code = status_code


@pytest.mark.parametrize("text", WORDINGS)
def test_each_providers_wording_is_an_overflow_even_when_wrapped(text):
    wrapper = RuntimeError("the call failed")
    wrapper.__cause__ = Refusal(text)
    assert is_overflow(Refusal(text))
    assert is_overflow(wrapper)


@pytest.mark.parametrize(
    "error",
    [
        Refusal("Input tokens exceed what your plan allows", 429),
        Refusal("Request too large on tokens per min (TPM): input tokens exceed 30000"),
        Refusal("RESOURCE_EXHAUSTED: input token count exceeds your quota"),
        Refusal("Your request exceeded model token limit: 30000 tokens per day"),
        Refusal("Rate limit reached. Please reduce the length of the messages or completion", 413),
        Refusal("ThrottlingException: Too many tokens, please wait before trying again."),
        Refusal("Range of max_tokens should be [1, 8192]"),
        Refusal("The image exceeds max size"),
        Refusal("Invalid API key", 401),
        BudgetError("prompt is too long"),
    ],
)
def test_a_rate_limit_or_any_other_error_is_raised_at_once(error):
    calls = []

    def call(prompt):
        calls.append(prompt)
        raise error

    with pytest.raises(type(error)) as caught:
        window().send(call, [user()])
    assert (caught.value, len(calls)) == (error, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Your request exceeded model token limit: 1000 (requested: 4000)",
        "This model's maximum prompt length is 1000 but the request contains 4000 tokens",
        "prompt tokens (4000) exceed model maximum (1000)",
        "The decoder prompt (length 4000) is longer than the maximum model length of 1000",
        "The input (4000 tokens) is longer than the model's context length (1000 tokens)",
        "`inputs` tokens + `max_new_tokens` must be <= 1000. Given: 4000 `inputs` tokens",
    ],
)
def test_one_retry_is_enough_when_the_error_gives_both_sizes(text):
    sizes = []

    def call(prompt):
        sizes.append(prompt.tokens)
        if len(sizes) == 1:
            raise Refusal(text)

    with pytest.warns(CtxwinWarning, match="refused"):
        full().send(call, [user()])
    assert sizes[1] <= sizes[0] / 4


def full():
    subject = window(4000, policy="summary")
    subject.add_many(chat(70))
    return subject


def test_the_providers_numbers_size_the_retry():
    sizes = []

    def call(prompt):
        sizes.append(prompt.tokens)
        if prompt.tokens > 600:
            raise Refusal(f"prompt is too long: {prompt.tokens:,} tokens > 600 maximum")
        return prompt.messages[-1].text

    with pytest.warns(CtxwinWarning, match="too long"):
        assert full().send(call, iter([user("Still here?")])) == "Still here?"
    assert len(sizes) == 2


async def test_each_retry_is_smaller_and_after_a_few_it_stops():
    sizes, subject = [], full()

    async def call(prompt):
        sizes.append(prompt.tokens)
        raise Refusal(WORDINGS[1])

    with pytest.warns(CtxwinWarning), pytest.raises(BudgetError, match="Lower max_tokens") as caught:
        await subject.asend(call, [user()])
    assert sizes == sorted(set(sizes), reverse=True)
    assert len(sizes) == 4
    assert isinstance(caught.value.__cause__, Refusal)
    assert len(subject.history()) == 140
