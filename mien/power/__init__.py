"""The simulated studies of `mien power`, with a module for each kind of analysis. Each gives jobs to run."""
