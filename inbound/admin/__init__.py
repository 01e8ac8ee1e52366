from inbound.admin import files, processed, receiving  # noqa: F401 (they register themselves)
