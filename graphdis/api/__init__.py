"""The Python API, which `graphdis` exports. The command line calls nothing else to do its work."""
