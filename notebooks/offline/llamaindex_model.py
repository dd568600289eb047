"""A LlamaIndex LLM that answers only from the messages that it is sent."""

from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse, CustomLLM, LLMMetadata

from offline.script import reply


class StandIn(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata(model_name="stand-in", context_window=128_000, is_chat_model=True)

    def chat(self, messages, **kwargs):
        text = reply([message.content or "" for message in messages])
        return ChatResponse(message=ChatMessage(role="assistant", content=text))

    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text=reply(prompt.splitlines()))

    def stream_complete(self, prompt, formatted=False, **kwargs):
        text = self.complete(prompt).text
        yield CompletionResponse(text=text, delta=text)
