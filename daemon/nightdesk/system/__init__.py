"""The operating system: paths, files, processes, clocks and the keyring."""
