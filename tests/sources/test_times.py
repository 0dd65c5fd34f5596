import numpy as np
import pandas as pd
import pytest

from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.sources import as_times


def times(*cells, day_first=None):
    return as_times(pd.Series(cells, name="when"), day_first)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("2024-03-25", "2024-03-25|25/03/2024|3/25/24|25.3.2024|2024/3/25|20240325|25-Mar-24"),
        ("2024-03-25", "March 25th, 2024|25. März 2024|25 de marzo de 2024|2024年3月25日"),
        ("2024-03-25 14:30", "2024-03-25T15:30:00+01:00|3/25/2024 2:30 PM|25.03.2024 14:30"),
        ("2024-03-25 14:30", "Mon, 25 Mar 2024 09:30:00 EST|Mon Mar 25 14:30:00 +0000 2024"),
        ("2024-04-01", "2024-04|04/2024|04.2024|April 2024|Apr-24|2024Q2|Q2 2024|01.04.2024"),
        ("1620-11-21", "1620-11-21|21 November 1620"),
    ],
)
def test_dates_in_their_usual_spellings(expected, spellings):
    for spelling in spellings.split("|"):
        assert times(spelling, "", None, "N/A").tolist() == [pd.Timestamp(expected), *[pd.NaT] * 3]


@pytest.mark.parametrize("cells", [("1790", "", "2020,5"), (1790, None, 2020.5)])
def test_numbers_stay_numbers(cells):
    np.testing.assert_array_equal(times(*cells).to_numpy(), [1790, np.nan, 2020.5], strict=True)


def test_a_spreadsheets_day_counts_are_dates_only_under_such_a_name():
    assert as_times(pd.Series(["45376"], name="Date"))[0] == pd.Timestamp("2024-03-25")
    assert times("45376")[0] == 45376


def test_the_order_of_day_and_month():
    assert times("01/02/2024", "13/02/2024")[0].month == 2
    assert times("01/02/2024", "02/13/2024")[0].month == 1
    assert times("01/02/2024", day_first=False)[0].month == 1
    with pytest.raises(InputError, match="--day-first or --month-first"):
        times("01/02/2024", "03/03/2024")
    with pytest.raises(InputError, match="holds both"):
        times("13/02/2024", "02/13/2024")
    with pytest.raises(InputError, match="with the month first"):
        times("13/02/2024", day_first=False)


@pytest.mark.parametrize("cell", ["soon", "25 March", "2024-02-30", "2024-13-01"])
def test_what_is_not_a_date_is_named(cell):
    with pytest.raises(InputError, match=f"Row 2 .*{cell}"):
        times("2024-03-25", cell)


@pytest.mark.parametrize(
    "spelling",
    [
        "2024/03/25 10:30:00 PM GMT+8",
        "25.03.2024 09:00 UTC-05:30",
        "Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "2024-03-25 23:30 JST",
        "26 March 2024 00:30 AEST",
        "2024-03-25 15:30 Europe/Berlin",
        "2024-03-25T15:30+01:00[Europe/Paris]",
        "Montag, 25. März 2024 14:30",
        "Mo., 25.03.2024 14:30",
        "lunes, 25 de marzo de 2024 14:30",
        "202403251430",
        "1711377000",
        1711377000_000,
        1711377000e6,
        1711377000_000_000_000,
        pd.Period("2024-03-25 14:30", "min"),
        pd.Timestamp("2024-03-25 15:30", tz="Europe/Berlin"),
    ],
)
def test_zones_weekdays_and_unix_times(spelling):
    assert times(spelling, None).tolist() == [pd.Timestamp("2024-03-25 14:30"), pd.NaT]


@pytest.mark.parametrize(
    "cell", ["March 10", "10 March", "10-Mar", "Feb 29", "3/10", "Mar 10 9:15"]
)
def test_a_missing_year_is_named(cell):
    with pytest.raises(InputError, match="missing its year"):
        times(cell)


def test_the_column_can_show_that_two_figures_are_a_year():
    assert times("Dec 23", "Feb 24", "Jan 24").dt.year.tolist() == [2023, 2024, 2024]
    assert times("Mar 99", "Mar 10").dt.year.tolist() == [1999, 2010]
    with pytest.raises(InputError, match="missing its year"):
        times("Jan 30", "Jan 31", "Feb 01")


def test_a_stray_code_makes_no_unix_times_of_years():
    assert times(2020, 2021, 999_999_999).tolist() == [2020, 2021, 999_999_999]


@pytest.mark.parametrize("zone", ["IST", "Mars/Olympus"])
def test_an_unknown_zone_is_named(zone):
    with pytest.warns(StickbreakWarning, match=f"zone {zone} "):
        assert times(f"2024-03-25 14:30 {zone}")[0] == pd.Timestamp("2024-03-25 14:30")
