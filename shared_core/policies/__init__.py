"""Policies say what becomes of the steps that leave the window."""

from dataclasses import replace

from shared_core.errors import InvalidOptionError
from shared_core.policies.base import Policy
from shared_core.policies.standard import BufferPolicy, HybridPolicy, SummaryPolicy
from shared_core.policies.task import TaskPolicy
from shared_core.policies.tiered import TieredPolicy

__all__ = [
    "POLICIES",
    "BufferPolicy",
    "HybridPolicy",
    "Policy",
    "SummaryPolicy",
    "TaskPolicy",
    "TieredPolicy",
    "default_tokens",
    "policy_for",
]

POLICIES: dict[str, type[Policy]] = {
    kind.name: kind for kind in (BufferPolicy, SummaryPolicy, HybridPolicy, TieredPolicy, TaskPolicy)
}


def default_tokens(policy: object, window: int | None) -> int | None:
    """The default budget: `window`, or the policy's `default_tokens` if that is smaller."""
    kind = POLICIES.get(policy) if isinstance(policy, str) else policy
    own: int | None = getattr(kind, "default_tokens", None)
    return min(own, window or own) if own else window


def policy_for(policy: object, target: float | None = None) -> Policy:
    """The policy that the option names, compacting down to a strategy's `target` if there is one."""
    if isinstance(policy, str) and policy in POLICIES:
        policy = POLICIES[policy]()
    if isinstance(policy, Policy):
        if target is None:
            return policy
        return replace(policy, target=min(target, 0.95), trigger=max(policy.trigger, min(1.0, target + 0.1)))
    raise InvalidOptionError(
        f"policy must be one of {', '.join(POLICIES)}, or a policy object, not {policy!r:.60}."
    )
