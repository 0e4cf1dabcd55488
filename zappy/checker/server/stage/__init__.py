"""The clients with which a check plays its scene on a server."""
