from retries.admin import endpoints, items  # noqa: F401 (they register themselves)
