"""Sentences that name a problem which the patient does not have. They are model-written, and none is a frame of the
synthetic notes. Those under `no cue` use no phrase of `hf_dynpl/training/scope_cues.py`, and show what a list misses.

The `affirmed` groups are controls: there the patient has the problem, and it should stay listed. In the last group, no
cue ends the denial's scope in time.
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
        "affirmed in a denial's scope": ["No alcohol use, worsening {}.", "Denies smoking and takes tablets for {}."],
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
        "affirmed in a denial's scope": ["Sin alergias, en tratamiento por {}.", "Niega tabaco y consulta por {}."],
    },
}
AFFIRMED = {"en": "The patient has {}.", "es": "El paciente presenta {}."}
