"""The commands: arguments and printing only. Each imports its work late, so that `--help` is quick."""
