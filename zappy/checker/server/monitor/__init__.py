"""Holds every line of every connection to what is always so, under whichever check runs."""
