"""Operators' connections: the protocol, who gets in, and the client."""
