import pytest

from dialectgap.collect.informants import read_informants, totals


@pytest.mark.parametrize(
    "header",
    [
        ("id", "dialect", "Age", "Full name", "E-mail"),
        ("ann_id", "herrialdea", "Edad", "Teléfono", "Direccion"),
        ("ann_id", "probintzia", "Adina", "Izena", "Oharrak"),
    ],
)
def test_contact_details_are_dropped_and_ages_grouped_in_each_language(write_table, header):
    rows = [(f"i{age}", "North", age, "private", "private") for age in (31, 38)]
    informants = read_informants(write_table("people.csv", header, *rows), None)
    published = {"dialect": {"North": 2}, header[2].casefold(): {"30-39": 2}}
    assert totals(informants) == (published, [])
