"""Estimates the tokens of text without a vocabulary."""

MARGIN = 0.25


def estimate_tokens(text: str) -> int:
    size = len(text.encode(errors="surrogatepass"))
    return (size + 3) // 4 + (size - len(text)) // 3
