import pytest

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import read_table
from postedit.totals import without_totals

ANA = ["Ana,alpha,,10,30", "Ana,,,12,36"]
LEO = ["Leo,alpha,,10,60", "Leo,beta,,5,14"]


def kept(*rows):
    file = UserFile("a.csv", "\n".join(["translator,engine,source,words,seconds", *rows]).encode())
    table = without_totals(read_table(file, ["engine"]), ["words", "seconds"], ["translator", "engine", "source"])
    return list(map(",".join, zip(*table.cells, strict=True)))


@pytest.mark.parametrize(
    "rows",
    [
        [*ANA, *LEO, "Total,,,37,140"],
        [*ANA, *LEO, ",,TOTAL:,,140", ",Average,,9.25,35"],
        ["Gesamt,,,37,140", *ANA, *LEO],
        [*ANA, "Ana Total,,,22,66", *LEO, "Leo Total,,,15,74", "Grand Total,,,37,140"],
        [*ANA, "Subtotal,,,22,66", *LEO, "Subtotal,,,15,74"],
        [*ANA, *LEO, "Total,,,,"],
    ],
)
def test_totals_are_left_out(rows):
    assert kept(*rows) == ANA + LEO


@pytest.mark.parametrize("rows", [[",,Total,1,3"], ["Ana,,Total,1,66"], ["Sum,,,7,19", "Sum,,,8,21"], [",,,22,66"]])
def test_work_that_only_looks_like_a_total_stays(rows):
    assert kept(*ANA, *rows) == ANA + rows


def test_a_total_that_does_not_add_up_is_named():
    with pytest.raises(InputError, match="row 4: “Total” looks like a total"):
        kept(*ANA, "Total,,,500,900")
