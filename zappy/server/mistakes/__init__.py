"""Names the ways in which a bot misuses the protocol, from what the wire shows."""
