"""The term engine: reading, encoding, searching and comparing the strings of a terminology."""
