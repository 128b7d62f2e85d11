"""How many tokens a thing probably takes. Only the proportions matter once usage is reported.

A weight is a whole number of hundredths of a token, so sums can be undone exactly.
"""

import string

from prompttap.insights.sources.media import image_size, pdf_pages
from prompttap.model.prompt import Part

TOKEN = 100
# Fitted to the o200k tokenizer. A space joins the next word for nothing.
BYTE_WEIGHTS = (
    (string.ascii_letters.encode(), 23),
    (string.punctuation.encode(), 53),
    (string.digits.encode(), 115),
    (b"\n", 87),
    (bytes(range(128, 256)), 22),
)
PIXELS_PER_TOKEN = 750
MOST_IMAGE_TOKENS = 4784
PAGE_TOKENS = 2000
UNMEASURED_TOKENS = 1500
"""For a remote image, or a payload whose size in tokens cannot be told from the request."""
SEAL_CHARACTERS = 850
"""What an encrypted payload spends on its envelope, whatever it holds."""
SEALED_CHARACTER = 19


def text_weight(text: str) -> int:
    rest, weight = text.encode(errors="replace"), 0
    for kind, each in BYTE_WEIGHTS:
        size, rest = len(rest), rest.translate(None, kind)
        weight += (size - len(rest)) * each
    return weight


def opaque_weight(part: Part) -> int:
    """Of a part that is not plain text: base64 is never counted as if it were words."""
    if part.kind == "image":
        width, height = image_size(part.data) or (UNMEASURED_TOKENS, PIXELS_PER_TOKEN)
        return min(width * height * TOKEN // PIXELS_PER_TOKEN, MOST_IMAGE_TOKENS * TOKEN)
    if part.kind == "reasoning" or part.name == "compaction":
        sealed = (len(part.data) - SEAL_CHARACTERS) * SEALED_CHARACTER
        return max(sealed, text_weight(part.text))
    payload = (pdf_pages(part.data) * PAGE_TOKENS or UNMEASURED_TOKENS) if part.data else 0
    return text_weight(part.text) + payload * TOKEN
