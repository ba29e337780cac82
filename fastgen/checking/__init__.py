"""Checking perft counts against suites of known ones."""
