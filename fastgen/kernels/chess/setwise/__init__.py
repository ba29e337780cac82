"""The rules of chess for a position in each vector lane, from shifts and masks alone."""
