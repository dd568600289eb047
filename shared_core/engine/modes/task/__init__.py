"""What the task policy adds to the pipeline."""
