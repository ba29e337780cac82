"""The rules of xiangqi for a position in each vector lane, from shifts and masks alone."""
