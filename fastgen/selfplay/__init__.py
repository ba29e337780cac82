"""Arrays for neural-network engines: move encodings, and games that step together."""
