"""An upstream that needs no key and spends nothing, and the demo that runs against it."""
