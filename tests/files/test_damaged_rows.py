"""Rows whose cells a quote or a comma has moved, and sound rows that look like them."""

import pytest

import eloforge as ef

ROLES = {"a": "a", "b": "b", "score": "s"}


def by_read(path, **roles):
    return len(ef.read(path, **roles))


def by_scan(path, **roles):
    return ef.Elo().replay(ef.scan(path, **roles)).rows


pytestmark = [
    pytest.mark.parametrize("rows_of", [by_read, by_scan]),
    pytest.mark.filterwarnings("error"),
]


@pytest.mark.parametrize("between", [0, 3, 300_000])
def test_rows_between_ditto_marks_are_refused(write, rows_of, between):
    text = 'a,b,s,hall\nA,B,1,Town\nB,C,0,"\n' + between * "Ann,Bea,1,School\n" + 'C,A,1,"\n'
    with pytest.raises(ef.InputError, match="line 3: a stray or unclosed quote"):
        rows_of(write(text), **ROLES)


@pytest.mark.parametrize(
    "rows",
    ['x,"A,B,1\nx,C,D,1\n', '",A,B,1\n",C,D,0\n', 'x,A,B,"1\nx,C,D,1\n', 'x,"A,B,1\nx,"C",D,1\n'],
)
def test_a_stray_quote_is_located(write, rows_of, rows):
    with pytest.raises(ef.InputError, match="line 3: a stray or unclosed quote"):
        rows_of(write(f"hall,a,b,s\nx,A,B,1\n{rows}"), **ROLES)


@pytest.mark.parametrize(
    "note", ['"late\nlong, close, wet, cold"', '"1,000 came\n\nA,B won"', '6" of snow', '"a ""b"""']
)
def test_a_real_note_is_read(write, rows_of, note):
    assert rows_of(write(f"a,b,s,note\nA,B,1,{note}\nB,C,0,\n"), **ROLES) == 2


@pytest.mark.parametrize(
    "text",
    [
        "a,b,s\nA,B,1\nA,C,0,5\n",
        "a,b,s,note\nA,B,1,x\nA,C,0,5,\n",
        "a,b,s,note\nA,B,1\nA,C,0,5\n",
        "a,b,s\nA,B,1,\nA,C,0,5,\n",
        "s,a,b\n1,A,B\n0,5,A,C\n",
        "s,a,b\n1,A,B\n1,A,Lee,Ann\n",
        "s,a,b,note\n1,A,B,\n1,Lee, Ann,B,\n",
    ],
)
def test_an_unquoted_comma_is_refused(write, rows_of, text):
    with pytest.raises(ef.InputError, match=r"line 3: .*put it in quotes"):
        rows_of(write(text), **ROLES)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,s,moves\nA,B,1,40\nA,C,0,5\n",
        "a,b,s,moves\nA,B,1,40,\nA,C,0,5,\n",
        "a,b,s,note\nA,B,1\nA,C,0,x,,,\n",
        'a,b,s\nA,B,1\nA,C,"0,5"\n',
    ],
)
def test_rows_of_other_widths_are_read(write, rows_of, text):
    assert rows_of(write(text), **ROLES) == 2
