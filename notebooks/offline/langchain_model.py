"""A LangChain chat model that answers only from the messages that it is sent."""

import re

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from offline.script import reply
from shared_core import count_tokens


class StandIn(BaseChatModel):
    @property
    def _llm_type(self):
        return "stand-in"

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **kwargs):
        sent = convert_to_openai_messages(messages)
        if tools:
            answer = _find_pallet(sent, {tool["function"]["name"] for tool in tools})
        else:
            answer = AIMessage(reply([message["content"] for message in sent]))
        read = count_tokens(sent, model="gpt-4o", tools=tools)
        written = count_tokens([convert_to_openai_messages(answer)], model="gpt-4o")
        answer.usage_metadata = {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
        }
        return ChatResult(generations=[ChatGeneration(message=answer)])


def _find_pallet(sent, tools):
    """An agent's next step: list the stock, search a result that was cut, read the page found, answer."""
    asked = max(n for n, message in enumerate(sent) if message["role"] == "user")
    pallet = re.search(r"PL-\d+", sent[asked]["content"])[0]
    results = [message["content"] for message in sent[asked:] if message["role"] == "tool"]

    def call(name, **args):
        return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{name}"}])

    if not results:
        return call("list_stock")
    if row := re.search(rf"^{pallet} \| (.+) \| (.+)$", results[-1], re.M):
        return AIMessage(f"{pallet} holds {row[1]}, and is in {row[2]}.")
    if "[cut from" in results[-1] and "search_history" in tools:
        return call("search_history", query=pallet)
    if hit := re.search(rf"\[message (\d+), tool.*? page (\d+).*{pallet}", results[-1]):
        return call("read_message", message=int(hit[1]), page=int(hit[2]))
    return AIMessage(f"I can't see {pallet} in the part of the list that I have.")
