"""The task mode: assigns turns to tasks, and keeps each task's summary and turns apart."""
