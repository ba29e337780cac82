"""Compiled parts that chess and xiangqi share."""
