"""Sentences that name a problem which the patient does not have. They are model-written, and none is a frame of the
synthetic notes. Those under `no cue` use no phrase of `hf_dynpl/training/scope_cues.py`, and show what a list misses.

`affirmed after a cue` is the control: there the patient has the problem, and it should stay listed.
"""

WORDINGS = {
    "en": {
        "negated": [
            "Examination was without any sign of {}.",
            "She has never had {}.",
            "He does not have {}.",
            "We found no clinical or laboratory indication of {}.",
            "Remains free of {}.",
            "{} is unlikely.",
        ],
        "negated in a list": [
            "No recent travel, sick contacts or {}.",
            "Denies palpitations, night sweats, hiccups, or {}.",
            "There was neither trauma nor {}.",
        ],
        "family": [
            "Her mom suffered for many years from {}.",
            "An older cousin died of {}.",
            "Both parents have a long history of {}.",
            "FHx: gout, glaucoma, {}.",
            "{} in his father.",
        ],
        "no cue": ["I doubt that this is {}.", "{}: none.", "Testing argues against {}.", "A nephew has {}."],
        "affirmed after a cue": [
            "No recent travel, but has {}.",
            "No change in her {}.",
            "Mother reports that he has {}.",
            "Denies travel. Has {}.",
            "Not eating well because of {}.",
            "Does not drive, lives alone, ongoing {}.",
        ],
    },
    "es": {
        "negated": [
            "No se observan signos de {}.",
            "Sin datos clínicos de {}.",
            "Se descartó la presencia de {}.",
            "Nunca ha tenido {}.",
        ],
        "negated in a list": ["Niega viajes, caídas o {}.", "No presentaba hipo, mareo ni {}."],
        "family": [
            "Su madre falleció por {}.",
            "Antecedentes familiares de gota y {}.",
            "Un hermano diagnosticado de {}.",
        ],
        "no cue": ["Es dudoso que se trate de {}.", "Un sobrino tiene {}."],
        "affirmed after a cue": [
            "Sin viajes recientes, pero con {}.",
            "Sin cambios en su {}.",
            "La madre refiere que tiene {}.",
            "No conduce, vive solo, persiste {}.",
        ],
    },
}
AFFIRMED = {"en": "The patient has {}.", "es": "El paciente presenta {}."}
