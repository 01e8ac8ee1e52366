from outbound.admin import files  # noqa: F401 (it registers itself)
