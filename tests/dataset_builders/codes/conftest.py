import pytest


@pytest.fixture
def phecode_map(tmp_path):
    """A made-up map in the layout of the PheWAS catalogue's."""
    path = tmp_path / "phecodes.csv"
    path.write_text(
        '"ICD9","ICD9 String","PheCode","Phenotype"\n'
        '"038.9","Sepsis","001","Blood infection"\n'
        '"389","Deafness","002","Ear trouble"\n'
        '"428.0","Heart failure","003.1","Wet heart"\n'
        '"428.1","Left heart failure","003.2","Weak left heart"\n'
        '"404.91","Heart and kidney","003.1","Wet heart"\n'
        '"404.91","Heart and kidney","004.10","Weak kidney"\n'
    )
    return path
