"""The grid: two players walk about nine cells by nine, and see each other."""
