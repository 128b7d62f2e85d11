"""Puts the arguments in the order that Typer needs."""

from typing import Any


def arrange(argv: list[str], parser: Any) -> tuple[list[str], list[str]]:
    """Ours, with the shared options ahead of the command, and what follows the first `--`.

    Typer never sees the child's arguments, which it would reject or mangle.
    """
    cut = argv.index("--") if "--" in argv else len(argv)
    takes_value = {name: not option.is_flag for option in parser.params for name in option.opts}
    shared, rest, words = [], [], iter(argv[:cut])
    for word in words:
        name = word.partition("=")[0] if word.startswith("--") else word[:2]
        if name not in takes_value:
            rest.append(word)
        elif takes_value[name] and word == name:
            value = next(words, None)
            if value is None:
                return [word], []
            shared += [word, value]
        else:
            shared.append(word)
    return shared + rest, argv[cut + 1 :]
