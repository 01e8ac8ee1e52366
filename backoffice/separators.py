def split_list(text: str) -> list[str]:
    """Codes, names or addresses, as people list them."""
    return text.replace(",", " ").replace(";", " ").split()
