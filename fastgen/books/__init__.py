"""Opening books: counting the moves of games, and the files that hold the counts."""
