"""The names that people and programs give to the roles."""

from unicodedata import normalize

_NAMES = {
    "user": "user, human, you, me, customer, client, prompter, prompt, question, q, 用户, 用戶, 我, 问, 客户",
    "assistant": "assistant, ai, gpt, chatgpt, claude, gemini, bard, bing, copilot, bot, chatbot, model, "
    "agent, response, answer, a, 助手, 助理, ai助手, 答, 客服",
    "system": "system, system prompt, 系统, 系統",
    "developer": "developer",
    "tool": "tool, observation, function_response, 工具",
    "function": "function",
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split(", ")}


def role_of(name: object) -> object:
    """The role that `name` stands for. An unknown name is returned as it is, for `Message` to refuse."""
    if not isinstance(name, str):
        return name
    return ROLES.get(normalize("NFKC", name).strip().rstrip(".:").lower(), name)
