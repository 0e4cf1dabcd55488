"""What a group is told about its own hand-in. It may show their code, so it is never published."""
