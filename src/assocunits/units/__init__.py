"""What a unit is: the tables, the grammar, the pint registry and its quantities."""
