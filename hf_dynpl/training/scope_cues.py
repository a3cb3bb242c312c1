"""The English and Spanish phrases that open and end a negation or a relative's history. See `models/scopes.py`.

Phrases are separated by commas, so `~` stands for a note's own comma, and `a|b c` is both "a c" and "b c". A longer
phrase overrides those within it, which is how "no change" and "not ruled out" come to deny nothing.
"""

from itertools import product
from typing import Any

from hf_dynpl.training.word_tokenizer import NEW_LINE

_RELATIVES = (
    "mother|father|mom|dad|parent|parents|sister|sisters|brother|brothers|sibling|siblings|daughter|aunt|uncle|cousin|"
    "grandmother|grandfather|grandparent|grandparents|relative|relatives"
)
_HAVING = "who|having|has|had|with"
_PARIENTES = "madre|padre|padres|hermano|hermana|hermanos|hermanas|abuelo|abuela|abuelos|tío|tía"
# After a comma or "and", these start a finding, and not one more item of a denied list.
_AFFIRMING = "only|just|still|some|slight|minimal|mild|moderate|bad|ongoing|continues|continued|remains|known|history"
_AFIRMANDO = "solo|sólo|únicamente|leve|discreto|discreta|persiste|persistiendo|continúa|sigue"

_PHRASES = {
    "negates_next": f"""
        no|neither|nor|without|denies|denied|deny|denying, w / o, denies|denied :, denies|denied : {NEW_LINE},
        without|denies|sin|niega {NEW_LINE}, is|was|are|were|has|had|with no {NEW_LINE},
        no|without observed|described|reported|noted, not known|found|noted to have, not on|taking,
        negative|neg for, is|are|was|were negative for, free|absence|lack of,
        ruled|rules out, ruled out for, was|were|been ruled out for, has|have been ruled out for,
        not|never have|has|had|experience|experienced|develop|developed|show|reveal|demonstrate|report|endorse,
        not complain|complaining of, not consistent|compatible|diagnosed with, inconsistent with,
        never been diagnosed with,
        sin|ni|nunca|niega|negaba|negó|tampoco, ausencia de, negativo|negativa|negativos|negativas para,
        descarta|descartan|descartó|descartaron|descartando|descartándose,
        no presenta|presentaba|presentó|refiere|refería|tiene|tenía|muestra|mostró|mostraba
    """,
    "negates_verb": "not|never",
    "negates_previous": """
        is|are|was|were|been ruled out, has|have been ruled out, has|have been excluded,
        is|are|was|were excluded|absent|unlikely|negative|denied,
        is|are|was|were not present|seen|found|identified|detected|observed, not seen|identified|detected,
        fue|fueron|quedó descartado|descartada|descartados|descartadas
    """,
    # "Son" alone is Spanish for "are".
    "family_next": f"""
        {_RELATIVES}|{_PARIENTES}, {_RELATIVES}|{_PARIENTES} :|-, son has|had|with,
        with {_RELATIVES} {_HAVING}, with his|her|the {_RELATIVES} {_HAVING},
        fh|fhx, fh|fhx :, family|fam history|hx, family|fam history|hx :|-,
        historia familiar, antecedente|antecedentes familiar|familiares, antecedentes familiares :
    """,
    "family_previous": f"""
        in his|her|a|one|both|two|several {_RELATIVES}, in {_RELATIVES}, runs|run in the|his|her family,
        en su|sus {_PARIENTES}
    """,
    "stop": f"""
        .|;|:|?|!|#|-|•|), but|however|although|though|except|yet|whereas|because|which, apart|aside from, other than,
        due|secondary to, cause|causes|source|etiology|reason of|for,
        patient|pt|he|she|child|baby|infant, reports|reported|states|stated|says|said|called|noticed|noted|brought,
        presents|presented|admitted|complains|complaining|developed|observed|describes|described|gave, c / o,
        per|by|to|told {_RELATIVES}, per|by|to|told his|her|the {_RELATIVES},
        no appetite|energy, no known allergies, no known drug allergies,
        no change|changes|improvement|increase|decrease|relief, no significant|interval change, without change,
        not only|improved|improving|resolved|controlled|changed, not ruled out, not excluded, not be ruled out,
        not be excluded, not exclude, not rule out, not been ruled out,
        pero|aunque|salvo|excepto|sino, sin embargo|cambios|mejoría, no obstante|solo|sólo, debido|secundario a,
        no se descarta, no se puede descartar, sin poder descartar, paciente|acude|ingresa|refiere, por lo que,
        antecedentes personales
    """,
    "clause": f"""
        with|has|had|is|was|are|were|now|shows|showed|positive|who, {NEW_LINE},
        with {_RELATIVES}, with his|her|the {_RELATIVES},
        ~|and {_AFFIRMING}, and a history, con|presenta|presentaba|presentó|tiene|que, ~|y {_AFIRMANDO}
    """,
    # After these words, a new line only wraps the sentence.
    "pause": f"~, ~|of|for|or|nor|any|de|ni|o {NEW_LINE}",
}


def _tokens(tokenizer: Any) -> dict[str, list[list[str]]]:
    """Each role's phrases, cleaned and split as the tokenizer would."""
    backend, phrases = tokenizer.backend_tokenizer, {}
    for role, text in _PHRASES.items():
        patterns = backend.normalizer.normalize_str(text).split(",")
        choices = ([word.replace("~", ",").split("|") for word in pattern.split()] for pattern in patterns)
        phrases[role] = [list(phrase) for words in choices for phrase in product(*words)]
    return phrases


def missing_cue_words(tokenizer: Any) -> list[str]:
    """The cues' words that a word-level tokenizer lacks. They come from no note, so they can point to no patient."""
    words = {word for phrases in _tokens(tokenizer).values() for phrase in phrases for word in phrase}
    return sorted(words - tokenizer.get_vocab().keys())


def scope_cues(tokenizer: Any) -> dict[str, list[str]]:
    """A config's `scope_cues`: the phrases whose words the tokenizer knows."""
    ids = tokenizer.get_vocab()
    return {
        role: [" ".join(str(ids[word]) for word in phrase) for phrase in phrases if ids.keys() >= set(phrase)]
        for role, phrases in _tokens(tokenizer).items()
    }
