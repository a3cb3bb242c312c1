import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_builders.codes import normalize_code
from dataset_builders.codes.systems import ICD_SYSTEMS


@pytest.mark.parametrize(
    ("raw", "system", "key"),
    [
        ("428.0", "icd9dx", "icd9dx:4280"),
        (" 0389 ", "icd9dx", "icd9dx:0389"),
        ("486.", "icd9dx", "icd9dx:486"),
        ("e878.8", "icd9dx", "icd9dx:E8788"),
        ("v45.81", "icd9dx", "icd9dx:V4581"),
        ("01.17", "icd9pr", "icd9pr:0117"),
        ("11.7", "icd9pr", "icd9pr:117"),
        ("s72.001a", "icd10dx", "icd10dx:S72001A"),
        ("C7A.1", "icd10dx", "icd10dx:C7A1"),
        ("bn20", "icd10pr", "icd10pr:BN20"),
        ("ICD9PR: 38.93", "icd10dx", "icd9pr:3893"),
        ("  Injection site pain ", "free", "Injection site pain"),
    ],
)
def test_codes_are_keyed_by_system(raw, system, key):
    assert normalize_code(raw, system) == key


@pytest.mark.parametrize(
    ("raw", "system"),
    [
        ("38.9", "icd9dx"),
        ("42", "icd9dx"),
        ("4280.0", "icd9dx"),
        ("I10", "icd9dx"),
        ("", "icd9dx"),
        ("1.39", "icd9pr"),
        ("428.0", "icd9pr"),
        ("4019", "icd10dx"),
        ("flu", "icd10dx"),
        ("0BH.17EZ", "icd10pr"),
        ("OBH17EZ", "icd10pr"),
        ("ccs:98", "icd9dx"),
    ],
)
def test_a_malformed_code_is_named(raw, system):
    with pytest.raises(ValueError, match=f"'{raw}' is not an ICD"):
        normalize_code(raw, system)


def test_an_unknown_system_and_an_empty_label_are_refused():
    with pytest.raises(ValueError, match="choose one of free, icd9dx"):
        normalize_code("4280", "icd9")
    with pytest.raises(ValueError, match="empty"):
        normalize_code(" ", "free")


@given(st.data(), st.sampled_from(list(ICD_SYSTEMS)), st.sampled_from(list(ICD_SYSTEMS)))
def test_a_key_is_its_own_key_in_any_system(data, system, other):
    key = normalize_code(data.draw(st.from_regex(ICD_SYSTEMS[system].shape, fullmatch=True)), system)
    assert normalize_code(key, other) == key


def test_importing_reads_no_table_and_loads_no_heavy_library():
    program = (
        "import sys, dataset_builders.codes as codes;"
        "print(codes.tables._packaged.cache_info().currsize, *{'torch', 'datasets', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["0"]
