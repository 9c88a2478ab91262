import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipread.errors import TextError
from lipread.files import DATA
from lipread.language.grammar import Grammar


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    file = tmp_path_factory.mktemp("grammar") / "g"

    def loader(text):
        file.write_text(text, encoding="utf-8")
        return Grammar.load(file)

    return loader


def test_grid_has_its_51_words():
    assert len(Grammar.load(DATA / "grid.jsgf").words) == 51


@pytest.mark.parametrize(
    ("rules", "allowed", "barred"),
    [
        ("public <a> = go [very] far;", ["go far", "go very far"], ["go", "go very very far"]),
        ("public <a> = x y* z+ ;", ["x z", "x y y z z"], ["x y", "z"]),
        ('public <a> = /2/ x {tag} | /0/ y | /.5/ <g.b>; <b> = "New York" 2;', ["x", "new york two"], ["y"]),
        ("public <a> = x <b>; <b> = stop | and <b>; // note", ["x stop", "x and and stop"], ["x and"]),
        ("public <a> = x (<NULL> | y) | z <VOID>; /* public <b> = q; */", ["x", "x y"], ["z", "q"]),
        ("public <a> = ([x] [y])* z;", ["z", "y x z"], ["x"]),
    ],
)
def test_jsgf(load, rules, allowed, barred):
    grammar = load(f"#JSGF V1.0 UTF-8 en;\ngrammar g;\n{rules}")
    assert [grammar.accepts(s.split()) for s in allowed + barred] == [True] * len(allowed) + [False] * len(barred)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <a> = x\npublic <b> = y;", "line 2"),
        ("public <a> = <b>;", "<b> is used but never defined"),
        ("<a> = x;", "public"),
        ("public <a> = <a> x | y;", "refers to itself"),
        ("#JSGF V1.0;\nimport <other.*>;", "imports"),
        ("public <a> = " + "(" * 5000 + "x" + ")" * 5000 + ";", "nested"),
        ("public <a> = x" + "+" * 5000 + ";", "nested"),
        (
            "public <r0> = <r1>;" + "".join(f"<r{i}> = <r{i + 1}> <r{i + 1}>;" for i in range(1, 40)) + "<r40> = x;",
            "limit",
        ),
        ("public <a> = " + "[x] " * 3000 + ";", "limit"),
        ("\n \n", "no sentences"),
    ],
    ids=lambda value: value[:25],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(TextError, match=message):
        load(text)


@given(
    st.lists(
        st.sampled_from([*'()[]|*+;="{}/<>', "<a>", "<b>", "public", " x ", "/1/", "/e/", "<b> =", "\n"]), max_size=25
    )
)
def test_any_jsgf_loads_or_is_refused(load, pieces):
    with contextlib.suppress(TextError):
        assert load("public <a> = x " + "".join(pieces) + ";").words


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), min_size=1))
def test_a_list_accepts_each_of_its_sentences(sentences):
    assert all(map(Grammar.of_sentences(sentences).accepts, sentences))
