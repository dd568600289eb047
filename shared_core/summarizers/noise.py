"""Sentences that say nothing worth keeping: courtesies, confirmations, debug output and steps under way."""

import re

_PLEASANTRIES = """
    hi hello hey there good morning afternoon evening night bye goodbye thanks thank you so very much a lot
    ok okay sure yes yeah yep no nope great cool nice awesome perfect wow got it i see sounds that s is all
    right alright fine welcome re your of course problem please go ahead proceed understood noted done will
    do how are can may help today assist with anything else for the have day too glad to hear happy me know
    if need let and oh well certainly absolutely confirm confirmed correct what m am doing again just now this
"""
PLEASANTRIES = frozenset(_PLEASANTRIES.split())

_NOISE = re.compile(
    r"\[?(?:debug|trace|info|verbose)\b[\]: ]|\[?\d{4}-\d\d-\d\d[ t]\d\d:\d\d|at \S+\(|file \"|traceback \("
    r"|(?:(?:ok(?:ay)?|now|next|first|sure),? )?"
    r"(?:let me|(?:i'll|i will) (?:now |first )?(?:check|look|try|run|start|proceed)|one moment"
    r"|please (?:wait|hold|let me know)|(?:check|runn|load|process|download)ing\b.*(?:\.\.\.|…)$)"
    r"|step \d+(?:/\d+| of \d+)?:? (?:is )?(?:done|complete|finished)"
    r"|(?:is there|if you (?:have|need)) any|feel free"
    r"|(?:(?:你好|您好|早上好|晚上好|好的|好|嗯|哦|谢谢|多谢|感谢|你|您|收到|明白|知道|了|啊|呀|没问题"
    r"|不客气|再见|是的|对|可以|こんにちは|ありがとう|ございます|はい|안녕하세요|감사합니다|네)\W*){1,8}$"
    r"|让我|正在|请稍[等候]|还?有什么(?:可以|需要)"
)


def is_noise(lowered: str) -> bool:
    return _NOISE.match(lowered) is not None
