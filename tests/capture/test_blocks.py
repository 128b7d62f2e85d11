import json

from hypothesis import given
from hypothesis import strategies as st

from prompttap.capture.blocks import BlockStore
from tests.support.entries import document_of

SCALARS = st.none() | st.booleans() | st.integers(0, 120) | st.text('a"\\[]{},:é\u2028', max_size=4)
KEYS = st.text('mk"é', max_size=2)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
STYLES = st.sampled_from(
    [
        {},
        {"separators": (",", ":")},
        {"indent": "\t"},
        {"ensure_ascii": False},
        {"separators": (" ,\r\n", " : ")},
    ]
)


def conversation(turns):
    messages = [
        {"role": "user", "content": f"{number} " + "words " * 200} for number in range(turns)
    ]
    return json.dumps({"model": "m", "messages": messages, "stream": True}).encode()


@given(st.lists(st.tuples(st.dictionaries(KEYS, VALUES, max_size=4), STYLES), max_size=6))
def test_any_run_of_bodies_joins_to_its_exact_bytes_and_parses_as_json_does(bodies):
    blocks, held = BlockStore(), []
    for value, style in bodies * 2:
        data = json.dumps(value, **style).encode()
        held.append(body := blocks.cut(data))
        assert b"".join(body.slices) == data
        assert json.dumps(body.document.whole()) == json.dumps(value)
        for key in value:
            pieces, expected = body.document.pieces(key), document_of(value).pieces(key)
            assert [piece.value for piece in pieces] == [piece.value for piece in expected]


@given(
    st.integers(0, 70),
    st.integers(0, 3),
    st.sampled_from([b"", b"0", b",", b"]", b"}", b'"', b"\xff", b" "]),
)
def test_a_body_that_nearly_repeats_a_known_one_is_valid_only_if_json_says_so(at, removed, added):
    known = b'{"n":1,"m":[1,{"a":"b"},"c",[2]],"e":[],"t":true,"s":"x","m":[null,12]}'
    blocks = BlockStore()
    held = blocks.cut(known)
    data = known[:at] + added + known[at + removed :]
    body = blocks.cut(data)
    try:
        expected = json.loads(data.decode(errors="replace"))
    except ValueError:
        expected = None
    assert (b"".join(body.slices), body.document and body.document.whole()) == (data, expected)
    assert held.exact() == known


def test_many_turns_cost_about_one_conversation_and_are_parsed_once():
    scrubbed = []
    blocks = BlockStore(lambda data: (scrubbed.append(data) or data, ()))
    bodies = [blocks.cut(conversation(turns)) for turns in range(1, 101)]
    assert blocks.size == sum(map(len, scrubbed)) <= len(conversation(100))
    assert bodies[0].document.pieces("messages")[0] is bodies[-1].document.pieces("messages")[0]


def test_a_block_is_freed_with_the_last_body_that_holds_it():
    blocks = BlockStore()
    short, long = blocks.cut(conversation(2)), blocks.cut(conversation(50))
    del long
    assert blocks.size == len(b"".join(short.slices[:-1]))
    del short
    assert (blocks.size, list(blocks)) == (0, [])


def test_nesting_is_refused_only_past_the_limit():
    def nested(levels):
        return BlockStore().cut(b'{"a":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}")

    assert nested(200).document
    assert nested(201).problem == "is nested more than 200 levels deep"
