"""The bundled AIs. None is imported here, since a hand-in's sandbox hides their modules."""

#: Each has a module of its name here, with a function of that name, which `load_strategy` finds.
STRATEGIES = ("champion", "classicist", "forager", "raider", "sweeper", "hunter", "idle")
DEFAULT_STRATEGY = "champion"
