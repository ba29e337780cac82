"""`analyze`: files in, one table out."""
