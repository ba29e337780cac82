"""Positions as Python objects."""
