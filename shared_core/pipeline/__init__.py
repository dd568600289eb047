"""From a log and its newest checkpoint to a prompt, and maybe a new checkpoint."""
