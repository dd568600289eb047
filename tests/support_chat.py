"""A made-up customer's long conversation with a shop, in English or Chinese."""

import random
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

START = datetime(2026, 3, 2, 8, tzinfo=timezone.utc)
DAYS = 14
RULES = {
    "protected_terms": ["refund", "物流单号"],
    "intent_whitelist": ["complaint", "payment_error"],
    "ttl_rules": {"promotion": "24h", "price_query": "7d"},
    "intent_keywords": {
        "complaint": ["unacceptable", "投诉"],
        "payment_error": ["charged twice", "重复扣款"],
        "promotion": ["voucher", "优惠券"],
        "price_query": ["how much", "多少钱"],
    },
}

_ENGLISH = {
    "goods": "kettle|desk lamp|blender|rucksack|radio|toaster|tent|keyboard|heater|bookcase",
    "faults": "leaks at the seam|came with a cracked shade|smells of burning|lost a strap|only hisses|"
    "trips the fuse|has no poles|repeats every letter|blows cold air|is missing two shelves",
    "complaint": (
        "This is unacceptable: the {item} from order {order} {fault}.",
        "I am sorry. I opened a case.",
    ),
    "promotion": (
        "Are there any offers on the {item} today?",
        "Yes. The voucher {code} takes {n}% off the {item} until this time tomorrow.",
    ),
    "reminder": ("What was that code with a percentage off the {item}, until tomorrow?", "Let me look."),
    "protected": ("What happens to order {order}?", "I checked. Your refund for {order} goes out on Friday."),
    "payment": ("My card was charged twice for order {order}.", "The second charge will be reversed."),
    "topics": [
        (
            "Where is the parcel for order {order}?",
            "Thank you for waiting. Order {order} has left our warehouse and is with the carrier, who will "
            "bring it to the address on your account in {n} days. You can follow it on the tracking page.",
        ),
        ("How much is the {item} this week?", "The {item} costs ${n}.90, and delivery is included."),
        (
            "What is the right way to clean the {item}?",
            "Wipe the {item} with a damp cloth, keep it away from solvents, and let it dry for {n} minutes.",
        ),
        (
            "I cannot sign in on my tablet, attempt {n}.",
            "I sent a new password link. It works for {n} hours.",
        ),
        ("Does the warranty on the {item} cover travel abroad?", "It covers repairs in {n} countries."),
    ],
}
_CHINESE = {
    "goods": "电水壶|台灯|搅拌机|背包|收音机|烤面包机|帐篷|键盘|取暖器|书架",
    "faults": "漏水|灯罩裂了|有烧焦味|肩带断了|只有杂音|一开就跳闸|没有支架|按键连击|只吹冷风|缺隔板",
    "complaint": ("我要投诉：订单{order}的{item}{fault}。", "非常抱歉，已经为您登记处理。"),
    "promotion": ("今天买{item}有活动吗？", "有的。优惠券{code}可以让{item}立减{n}元，明天此时截止。"),
    "reminder": ("之前那个让{item}立减、明天截止的码是什么？", "我帮您查一下。"),
    "protected": ("订单{order}寄出了吗？", "查到了。订单{order}的物流单号是SF{n}0042。"),
    "payment": ("订单{order}被重复扣款了。", "多扣的一笔会原路退回。"),
    "topics": [
        (
            "订单{order}的包裹到哪里了？",
            "感谢您的耐心等待。订单{order}已经离开仓库并交给快递公司，预计{n}天内送到您账户里填写的地址。"
            "您可以随时在查询页面查看最新进度。",
        ),
        ("{item}这周多少钱？", "{item}售价{n}9元，已经包含运费。"),
        ("{item}应该怎么清洁？", "请用湿布擦拭{item}，不要接触溶剂，然后晾干{n}分钟再使用。"),
        ("我在平板上登录不了，已经试了{n}次。", "新的密码链接已经发出，{n}小时内有效。"),
        ("{item}的保修在国外也有效吗？", "保修覆盖{n}个国家的维修点。"),
    ],
}
LANGUAGES = {"English": _ENGLISH, "Chinese": _CHINESE}


class Exchange(NamedTuple):
    time: datetime
    kind: str
    question: str
    answer: str
    code: str


def support_chat(language, turns):
    """Two weeks with ten complaints, and promotions that the customer asks about again later."""
    words, chance = LANGUAGES[language], random.Random(7)
    goods, faults = words["goods"].split("|"), words["faults"].split("|")
    complaints = {2 + n * (turns // 10): n for n in range(10)}
    others = {5: "promotion", 11: "reminder", 17: "promotion"}
    for turn in range(turns):
        if turn % 8 == 0:
            topic = chance.choice(words["topics"])
        rare = {7: "protected", 33: "payment"}.get(turn % 200)
        kind = "complaint" if turn in complaints else rare or others.get(turn % 25, "talk")
        which = complaints.get(turn, chance.randrange(10))
        fields = {"item": goods[which], "fault": faults[which], "order": f"K-{40_000 + 7 * turn}"}
        code = f"SAVE{turn:04d}X"
        texts = [text.format(**fields, code=code, n=chance.randint(2, 40)) for text in words.get(kind, topic)]
        yield Exchange(START + timedelta(days=DAYS) * turn / turns, kind, *texts, code)
