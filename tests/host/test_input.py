import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.host.emulator import Emulator
from harness.host.encoder import encode
from harness.host.input_parser import InputParser
from harness.host.key_names import key_name, key_names
from state.types.frames import Colours
from state.types.inputs import ALT, CTRL, SHIFT, Focus, Key, Mouse, Paste, Report, Text

PLAIN, KITTY, OTHER_KEYS = "", "\x1b[>1u", "\x1b[>4;2m"
SEQUENCES = {
    b"\x1b[13;2u": Key("enter", SHIFT),
    b"\x1b[27;2;13~": Key("enter", SHIFT),
    b"\x1b\r": Key("enter", ALT),
    b"\x1bb": Key("b", ALT),
    b"\x1b\x7f": Key("backspace", ALT),
    b"\x08": Key("h", CTRL),
    b"\x1c": Key("\\", CTRL),
    b"\x1b[92;5u": Key("\\", CTRL),
    b"\x1b[1089::99;5u": Key("c", CTRL),
    b"\x1b[1;5C": Key("right", CTRL),
    b"\x1b[24~": Key("f12"),
    b"\x1b[Z": Key("tab", SHIFT),
    b"\x1b[0;;20320:22909:21527u": Text("你好吗"),
    "é".encode(): Text("é"),
    b"\x1b[<35;10;5M": Mouse(35, 9, 4),
    b"\x1b[I": Focus(True),
    "\x1b[200~a\r中\x1b\x1b[201~".encode(): Paste("a\r中\x1b".encode()),
    b"\x1b[3;7R": Report(b"\x1b[3;7R"),
    b"\x1b]11;rgb:0/0/0\x1b\\": Report(b"\x1b]11;rgb:0/0/0\x1b\\"),
}


def parsed(*pieces):
    parser = InputParser()
    return [event for piece in pieces for event in parser.feed(piece)] + parser.expire()


def passed_on(modes, data):
    emulator = Emulator(80, 24, Colours())
    emulator.feed(modes)
    events = (each for each in parsed(data) if not isinstance(each, Report))
    return b"".join(encode(emulator, event) for event in events)


def letters(events):
    return [part for each in events for part in (each.text if isinstance(each, Text) else [each])]


@given(st.lists(st.sampled_from(list(SEQUENCES)), max_size=12), st.sets(st.integers(0, 120)))
def test_input_means_the_same_however_it_is_cut(sequences, cuts):
    data, edges = b"".join(sequences), [0, *sorted(cuts), 1000]
    pieces = [data[edges[n] : edges[n + 1]] for n in range(len(edges) - 1)]
    assert letters(parsed(*pieces)) == letters(SEQUENCES[each] for each in sequences)


FRAGMENTS = [b"\x1b", b"\x1b[", b"\x1b[<", b";", b":", b"u", b"~", b"M", b"27", b"1114112", b"0"]


@given(
    st.lists(st.sampled_from([*FRAGMENTS, *SEQUENCES]) | st.binary(max_size=3), max_size=40),
    st.sampled_from([PLAIN, KITTY, OTHER_KEYS, "\x1b[>31u\x1b[?1003h"]),
)
def test_any_bytes_can_be_parsed_and_passed_on(fragments, modes):
    assert len(passed_on(modes, b"".join(fragments))) <= 30 * len(b"".join(fragments))


@pytest.mark.parametrize(
    ("modes", "sent", "received"),
    [
        (KITTY, b"\x1b[13;2u\x1b[27;2;13~\r", b"\x1b[13;2u\x1b[13;2u\r"),
        (KITTY, b"\x03\x1bb\x1b[Z\x1b", b"\x1b[99;5u\x1b[98;3u\x1b[9;2u\x1b[27u"),
        (KITTY, "Aé 中".encode(), "Aé 中".encode()),
        ("\x1b[>5u", b"\x1b[97:65;6u", b"\x1b[97:65;6u"),
        ("\x1b[>9u", b"aA", b"\x1b[97u\x1b[97;2u"),
        (OTHER_KEYS, b"\x1b[13;2u\x1b[13;5u\r", b"\x1b[27;2;13~\x1b[27;5;13~\r"),
        (PLAIN, b"\x1b[13;2u\x1b[99;5u\x1b[98;3u\x1b[105;5u\x1b[27u", b"\r\x03\x1bb\t\x1b"),
        (PLAIN, b"\x1b[46:62;4u\x1b[45:95;6u\x1b[32;5u", b"\x1b>\x1f\0"),
        (PLAIN, b"\x1bOA\x1b[1;5C\x1b[3~\x1bOP", b"\x1b[A\x1b[1;5C\x1b[3~\x1bOP"),
        ("\x1b[?1h", b"\x1b[A", b"\x1bOA"),
        (PLAIN, b"\x1b[I\x1b[<0;3;4M\x1b[<64;3;4M", b""),
        ("\x1b[?1004h", b"\x1b[O", b"\x1b[O"),
        ("\x1b[?1000;1006h", b"\x1b[<2;3;4M\x1b[<35;4;4M\x1b[<2;3;4m", b"\x1b[<2;3;4M\x1b[<2;3;4m"),
        ("\x1b[?1003;1006h", b"\x1b[<35;4;4M\x1b[<65;1;1M", b"\x1b[<35;4;4M\x1b[<65;1;1M"),
        ("\x1b[?1002h", b"\x1b[<0;3;4M\x1b[<32;4;4M", b"\x1b[M #$\x1b[M@$$"),
        ("\x1b[?1049h", b"\x1b[<65;1;1M", b"\x1b[B" * 3),
        (PLAIN, b"\x1b[200~a\nb\x1b[201~", b"a\rb"),
    ],
)
def test_input_arrives_as_the_program_asked(modes, sent, received):
    assert passed_on(modes, sent) == received


def test_plain_keys_reach_a_plain_program_unchanged():
    for code in range(0x80):
        for key in (bytes([code]), bytes([0x1B, code])):
            assert passed_on(PLAIN, key) == key


def test_keys_that_a_slow_link_has_bunched_up_behind_esc_all_arrive():
    for keys in (b"\x1bOhello", b"\x1bP:w\r", b"\x1b]]j", b"\x1b_dd"):
        assert passed_on(PLAIN, keys) == keys


def test_a_paste_cannot_end_itself():
    emulator = Emulator(80, 24, Colours())
    emulator.feed("\x1b[?2004h")
    assert encode(emulator, Paste(b"a\x1b\x1b[201~[201~\r")).count(b"\x1b[201~") == 1


def test_a_mouse_report_that_arrives_late_is_not_typed():
    parser = InputParser()
    parser.feed(b"\x1b")
    parser.expire()
    assert parser.feed(b"[<35;10;5M") == [Mouse(35, 9, 4)]


def test_keys_have_the_names_that_the_config_gives_them():
    keys = [Key("\\", CTRL), Key("f12"), Key("]", CTRL), Key(" ", CTRL)]
    assert list(map(key_name, keys)) == key_names("Ctrl+\\, F12, ctrl+], ctrl+space")
