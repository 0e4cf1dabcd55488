"""The commands for writing an AI."""
