"""Reference labels: where they come from, how they are stored, and how far interpreters agree."""
