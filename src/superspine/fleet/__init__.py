"""The GPU hosts: where their settings differ, which are slow, and which to keep a job off."""
