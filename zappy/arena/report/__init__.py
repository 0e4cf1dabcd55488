"""Results for people: text, tables, statistics and the tournament's page."""
