import gzip
import io
import sys
from datetime import date

import pytest
from file_helpers import read, refusal, values

from entrule.data.files.reading import read_table, read_text

HEADER = "name,city,amount,joined\n"
ROWS = '"Smith, Zoë",Köln,12.5,2024-01-31\nJosé,São Paulo,,2024-02-01\nAnn,Málaga,-3.25,2024-02-02\n'
CLEAN = HEADER + ROWS
EXPECTED = {
    "name": ["Smith, Zoë", "José", "Ann"],
    "city": ["Köln", "São Paulo", "Málaga"],
    "amount": [12.5, None, -3.25],
    "joined": [date(2024, 1, 31), date(2024, 2, 1), date(2024, 2, 2)],
}


def separated(text, separator):
    return text.replace(",", separator).replace(f"Smith{separator}", "Smith,")


SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "crcrlf": lambda text: text.replace("\n", "\r\r\n"),
    "mixed line ends": lambda text: text.replace("01\n", "01\r").replace("02\n", "02\r\n"),
    "no last line end": str.rstrip,
    "semicolons": lambda text: separated(text, ";").replace(".", ",").replace('"', ""),
    "tabs": lambda text: separated(text, "\t"),
    "bars": lambda text: separated(text, "|"),
    "sep line": lambda text: "sep=;\n" + separated(text, ";"),
    "spaces around": lambda text: " " + separated(text, " , ").replace("\n", " \n "),
    "title": lambda text: "Customers\n\n" + text,
    "padded title": lambda text: "Customers,,,\n,,,\n" + text,
    "title with commas": lambda text: "Sales, north, March\n\n" + text,
    "export details": lambda text: "Exported,2024-03-01\nBy,Ann\n" + text,
    "group names": lambda text: "Who,,Money,When\n" + text,
    "remarks": lambda text: "# made on Monday, by hand, twice\n" + text,
    "empty rows": lambda text: "\n" + text.replace("31\n", "31\n\n,,,\n") + "\n\n",
    "rows of spaces": lambda text: text.replace("31\n", "31\n  \n"),
    "empty columns": lambda text: "," + text.replace("\n", ",,\n,").removesuffix(","),
    "separator ends each row": lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
    "separator ends the header": lambda text: text.replace("\n", ",\n", 1),
    "footnote": lambda text: text + "\nSource: our own books\n",
    "totals": lambda text: text + f"Total,,{9.25 * text.count('Ann')},\n",
    "header again": lambda text: text.replace("31\n", "31\n" + HEADER, 1),
    "end-of-file mark": lambda text: text + "\x1a",
    "underlined": lambda text: text.replace("\n", "\n----,----,------,------\n", 1),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without bom": lambda text: text.encode("utf-16-le"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("copies", [1, 800], ids=["short", "long"])
@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving_give_the_clean_table(way, copies):
    assert values(SAVED[way](HEADER + ROWS * copies)) == {name: cells * copies for name, cells in EXPECTED.items()}


def test_gbk():
    text = "姓名,城市,是否流失\n张伟,北京,是\n王芳,上海,否\n"
    table = read(text.encode("gbk"))
    assert table.frame.equals(read(text).frame)
    assert "gives '姓名'; if that looks wrong, set --encoding" in table.notes[0]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("gbk", words) for words in ("男 女", "是 否", "高 中 低", "已婚 未婚", "阴性 阳性", "是")),
        *(("cp932", words) for words in ("はい いいえ", "男性 女性")),
        *(("cp1252", words) for words in ("café thé", "Größe Öl", "São ação", "£ €", "µg m²", "créée été")),
    ],
)
def test_a_few_repeated_words_show_the_encoding(encoding, words):
    for rows in (1, 300):
        text = "amount,plan,kind\n" + "".join(f"12.5,basic,{word}\n" for word in words.split() * rows)
        assert values(text.encode(encoding))["kind"] == words.split() * rows


def test_stated_encoding():
    assert values("a,b\nłódź,1\n".encode("cp1250"), encoding="cp1250")["a"] == ["łódź"]
    assert "--encoding" in refusal("a,b\nłódź,1\n".encode("cp1250"), encoding="utf-8")
    assert "unknown encoding" in refusal(CLEAN, encoding="klingon")


def test_the_encoding_may_show_late_but_may_not_change():
    assert values(b"a,b\n" + b"x,1\n" * 20_000 + b"K\xf6ln,2\n")["a"][-1] == "Köln"
    assert "--encoding" in refusal(b"a,b\n" + "Köln,1\n".encode() * 20_000 + b"K\xf6ln,2\n")


def test_standard_input_and_the_example(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_table("-").frame.to_dict(as_series=False) == EXPECTED
    example = read_table("example:churn")
    assert (example.frame.shape, example.notes) == ((5000, 20), [])


def test_read_text(tmp_path):
    (tmp_path / "baskets").write_bytes("thé,jam\r\nsalt\r".encode("utf-16"))
    assert read_text(tmp_path / "baskets") == "thé,jam\nsalt\n"


def test_cells_are_as_written():
    table = read(' Id ,price,when\n007," $1,200.50",31/01/2024\n008,n/a,\n')
    assert table.cells.to_dict(as_series=False) == {
        " Id ": ["007", "008"],
        "price": [" $1,200.50", "n/a"],
        "when": ["31/01/2024", None],
    }
    assert table.frame.columns == ["Id", "price", "when"]


@pytest.mark.parametrize("copies", [1, 9000])
@pytest.mark.parametrize(
    ("written", "cell"),
    [('5" pipe', '5" pipe'), ('"a ""b"", c"', 'a "b", c'), ('"a "b" c"', '"a "b" c"'), ('"two\nlines"', "two\nlines")],
)
def test_quotes_lose_nothing(written, cell, copies):
    found = values("n,item\n" + "1,plain\n" * copies + f"2,{written}\n3,{written}\n4,last\n")
    assert found["item"][copies:] == [cell, cell, "last"]


def test_an_unclosed_quote_swallows_no_rows():
    assert values('n,item\n1,"open\n2,b\n3,"c"\n')["item"] == ['"open', "b", "c"]


@pytest.mark.parametrize("copies", [3, 12_000])
def test_ragged_rows(copies):
    above = "a,b,c\n" + "1,2,3\n" * copies
    short, long = above + "4,5\n7,8,9\n", above + "4,5,6,7\n7,8,9\n"
    assert f"Row {copies + 2} has 2 cells where the header has 3. Set --ragged pad" in refusal(short)
    assert f"Row {copies + 2} has 4 cells" in refusal(long, ragged="pad")
    assert "--ragged" in refusal(above + "4,5\n6,7,8,")
    assert read(short, ragged="pad").frame.row(copies) == (4, 5, None)
    assert read(long, ragged="skip").frame.row(copies) == (7, 8, 9)


def test_two_columns_of_one_name():
    text = "a,b,a ,a_2\n1,2,3,4\n"
    assert "Columns 1, 3 have the same name, 'a'" in refusal(text)
    assert values(text, rename_duplicates=True) == {"a": [1], "b": [2], "a_3": [3], "a_2": [4]}


@pytest.mark.parametrize("first", ["5.1,3.5,setosa", "39,77516,clerk", "?,2024-01-01,a"])
def test_a_missing_header_is_not_guessed(first):
    text = f"{first}\n{first}\n{first}\n"
    assert "--header-row 0" in refusal(text)
    assert read(text, header_row=0).frame.shape == (3, 3)


@pytest.mark.parametrize("header", ["0,1,2", "place,2023,2024", ",a,b", "x1,x2,x3", "#id,a,b", "id,a,", "1st,2nd,3rd"])
def test_unusual_headers_are_headers(header):
    table = read(f"{header}\n7,4,5\n8,3,9\n")
    assert table.frame.rows() == [(7, 4, 5), (8, 3, 9)]


@pytest.mark.parametrize("above", ["Exported,today\nBy,Ann\n", "Exported,today,\n,,\n", "Who,,What\n"])
def test_the_header_of_a_table_without_numbers(above):
    assert read(above + "a,b,c\n" + "x,y,z\nx,w,z\n" * 2).frame.columns == ["a", "b", "c"]


def test_a_short_header_is_not_taken_for_a_title():
    assert "--header-row" in refusal("a,b\nx,y,z,k\nu,v,w,m\n")


def test_row_labels_from_pandas_and_r():
    assert values(",x\nr1,a\nr2,b\n") == {"column_1": ["r1", "r2"], "x": ["a", "b"]}
    assert values('"x","y"\n"1",5,"a"\n"2",6,"b"\n') == {"column_1": [1, 2], "x": [5, 6], "y": ["a", "b"]}


def test_stated_header_row_counts_blank_rows():
    assert values("a,b\n\nc,d\ne,f\n", header_row=3) == {"c": ["e"], "d": ["f"]}
    assert "empty or past the end" in refusal("a,b\n1,2\n", header_row=9)


def test_a_single_column():
    assert values("name\nJohn Smith\nSmith, Ann\nLee, Bo\nJo Li\nAl Gore\n")["name"][:2] == ["John Smith", "Smith, Ann"]
    assert values("x\n1,5\n2,5\n3,75\n") == {"x": [1.5, 2.5, 3.75]}
    assert values("x\n1\n\n2\n\n") == {"x": [1, None, 2]}
    assert values('x\n1\n""\n') == {"x": [1, None]}
    assert values("total weight\n70 kg\n80 kg\n") == {"total weight": [70, 80]}
    assert values("x\n") == {"x": []}


def test_spaces_as_separators():
    assert values('a  b c\n 1 2.5  "x y"\n3 4   z \n') == {"a": [1, 3], "b": [2.5, 4.0], "c": ["x y", "z"]}


@pytest.mark.parametrize("last", ["Total,21", ",21.4"])
def test_a_rounded_or_unlabelled_total_is_left_out(last):
    assert values(f"firm,sales\na,1\nb,2\nc,3\nd,4\ne,5\nf,6.4\n{last}\n")["firm"] == list("abcdef")


def test_a_last_row_with_a_blank_is_no_total_unless_it_adds_up():
    assert values("firm,sales\na,1\nb,2\nc,3\nd,4\ne,5\nf,6\n,12\n")["sales"][-1] == 12


def test_subtotals_go_with_their_total():
    assert values("firm,sales\na,1\nb,2\nSubtotal,3\nc,4\nd,5\nSub-total:,9\nGrand Total,12\n")["firm"] == list("abcd")


def test_a_company_named_total_is_a_row():
    assert values("firm,sales\nShell,5\nBP,4\nTotal,3\n")["firm"] == ["Shell", "BP", "Total"]


def test_row_numbers_count_titles_and_blank_rows():
    assert "'oops' in row 7" in refusal("Title\n\na,b\n1,x\n\n2,y\noops,z\n3,w\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n,,\n", "is empty"),
        (bytes(range(256)) * 4, "does not look like text"),
        (gzip.compress(CLEAN.encode())[:-12], "incomplete gzip"),
        (b"\xd0\xcf\x11\xe0 rest", "Save it as xlsx"),
        (b"<!DOCTYPE html><p>Not found, sorry</p>", "HTML"),
    ],
)
def test_what_is_no_table(content, cause):
    assert cause in refusal(content)
