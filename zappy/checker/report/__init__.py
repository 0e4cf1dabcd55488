"""What a run has found: for a terminal, for a script, for CI and as a page."""
