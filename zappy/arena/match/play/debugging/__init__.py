"""Holds a match at a chosen unit or at a breakpoint, while a person looks into it."""
