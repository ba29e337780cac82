"""Text diagrams and SVG. These know the look of each game, and none of its rules."""
