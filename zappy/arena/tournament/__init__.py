"""Many matches: who meets whom, and where the results are kept."""
