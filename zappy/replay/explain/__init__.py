"""Says why a game went as it did, and what to change first."""
