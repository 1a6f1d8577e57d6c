"""The training loop, its scores and its saved runs."""
