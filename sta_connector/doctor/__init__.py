"""Checks of an installation, each with how to mend it."""
