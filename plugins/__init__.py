"""The built-in plugins. `catalogue` names them."""
