"""Three small games that share Zappy's plumbing and none of its rules."""
