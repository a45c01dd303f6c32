"""One module for each command. `Study` and the command line both call these."""
