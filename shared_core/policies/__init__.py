"""Policies say what becomes of the steps that leave the window."""

from shared_core.errors import InvalidOptionError
from shared_core.policies.base import Policy
from shared_core.policies.standard import BufferPolicy, HybridPolicy, SummaryPolicy

__all__ = ["POLICIES", "BufferPolicy", "HybridPolicy", "Policy", "SummaryPolicy", "policy_for"]

POLICIES: dict[str, type[Policy]] = {kind.name: kind for kind in (BufferPolicy, SummaryPolicy, HybridPolicy)}


def policy_for(policy: object) -> Policy:
    if isinstance(policy, Policy):
        return policy
    if isinstance(policy, str) and policy in POLICIES:
        return POLICIES[policy]()
    raise InvalidOptionError(
        f"policy must be one of {', '.join(POLICIES)}, or a policy object, not {policy!r:.60}."
    )
