"""From paths, folders and open files to named streams of text; and the guard on every output."""
