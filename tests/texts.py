"""Seeded English, Chinese and JSON, for comparing tokenizers."""

import json
import random

_ENGLISH = """I moved the meeting to Thursday because the supplier could not confirm the delivery.
Could you explain why the invoice shows a different total from the quote?
The garden needs watering twice a week, and the tomatoes should be staked before June.
Our train leaves early, so please pack tonight and leave the keys with the neighbour.
She rewrote the introduction, but the reviewers still found the argument hard to follow.
If the build fails again, roll back the migration and tell the team what you saw.
A slow oven and a little patience make the bread far better than any clever trick.
We compared three insurance policies, and the cheapest had an unreasonable deductible.
My daughter has started learning the cello, which means that evenings are rather noisy.
The museum is closed on Mondays, although the sculpture park stays open until dusk."""
_CHINESE = """因为供应商无法确认交货时间，我把会议改到了星期四。
你能解释一下为什么发票上的总额和报价不一样吗？
花园每周需要浇两次水，番茄要在六月之前搭好架子。
我们的火车很早出发，请今晚收拾行李，把钥匙交给邻居。
她重写了引言，但是审稿人仍然觉得论证不容易理解。
如果构建再次失败，就回滚迁移，并把情况告诉团队。
小火慢烤再加一点耐心，做出来的面包会好吃得多。
我们比较了三份保险，最便宜的那份免赔额高得离谱。
我女儿开始学大提琴了，所以晚上家里比较热闹。
博物馆星期一闭馆，不过雕塑公园一直开放到黄昏。"""


def text(kind, chance: random.Random):
    if kind == "json":
        words = _ENGLISH.split()
        rows = [
            {
                "id": chance.randrange(10**7),
                "price": chance.randrange(10**5) / 100,
                "tag": chance.choice(words),
            }
            for _ in range(chance.randint(1, 3))
        ]
        return json.dumps(rows)
    lines = (_ENGLISH if kind == "english" else _CHINESE).splitlines()
    return (" " if kind == "english" else "").join(chance.sample(lines, chance.randint(1, 4)))
