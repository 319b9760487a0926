"""Keeps what a run is about to change, tells what it did change, and takes that back."""
