"""Users' own graphs: tables and graph files in, checked arrays out. None of it imports torch."""
