"""The two ways to fill a prompt: with the newest steps, or with the current task."""
