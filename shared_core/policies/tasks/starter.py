"""The task types that apply until the user gives others."""

from typing import Any


def _listed(text: str) -> list[str]:
    return text.split(", ")


# A keyword moves the conversation to its task, so words that any job may use ("code", "port") are left out.
STARTER: dict[str, dict[str, Any]] = {
    "DEPLOY": {
        "keywords": _listed(
            "deploy, redeploy, rollback, roll back, rollout, docker, kubernetes, kubectl, nginx, systemd, "
            "systemctl, terraform, ansible, 部署, 上线, 回滚, 运维, 容器"
        ),
        "notes": "ops",
    },
    "STOCK": {
        "keywords": _listed(
            "stock, share price, portfolio, dividend, ticker, nasdaq, etf, stop loss, stop-loss, "
            "股票, 股价, 持仓, 大盘, 止损, 基金, a股"
        ),
        "notes": "stock",
    },
    "CODE": {
        "keywords": _listed(
            "refactor, unit test, pull request, code review, write code, write a function, write a script, "
            "source code, my code, this code, debug, python, javascript, typescript, regex, algorithm, "
            "fix the bug, fix this bug, fix a bug, "
            "调试, 代码, 重构, 编程, 单元测试, 函数"
        ),
    },
    "QUERY": {
        "keywords": _listed("look up, search for, search the web, weather, wikipedia, 查询, 搜索, 天气"),
    },
    "REMIND": {
        "keywords": _listed(
            "remind me to, remind me at, remind me in, remind me on, remind me tomorrow, reminder, "
            "set an alarm, 提醒, 闹钟, 待办"
        ),
    },
}
