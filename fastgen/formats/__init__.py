"""The formats of games and tables: how each is recognised, and cut into blocks. `registry.py` lists them."""
