"""What a colleague does with a model. Run as a script, it stands for one who has transformers and not hf-dynpl."""

import json
import os
import re
import sys
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(["hf_dynpl", "dataset_builders", "accelerate", "datasets", "scipy", "sklearn"]))

import torch
from huggingface_hub import ModelCard, constants
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline


def probabilities(pipe, notes):
    """Ours, for each note, of what a classifier predicts."""

    def by_label(result):
        ranked = result["problems"] if isinstance(result, dict) else result
        return (isinstance(result, dict) and result["risks"]) or {row["code"]: row["probability"] for row in ranked}

    return [by_label(result) for result in pipe(notes, top_k=None)]


def stock_routes(source, notes, **trust):
    """The probabilities that each of transformers' own routes gives."""
    model, tokenizer = AutoModel.from_pretrained(source, **trust), AutoTokenizer.from_pretrained(source, **trust)
    with torch.no_grad():
        output = model(**tokenizer(notes, padding=True, return_tensors="pt"))
    logits = output.logits if output.logits.numel() else output.problem_logits
    labels = model.config.id2label.values()
    routes = {"AutoModel": [dict(zip(labels, row, strict=True)) for row in logits.sigmoid().tolist()]}
    if getattr(model.config, "reads_text", True):
        classifier = AutoModelForSequenceClassification.from_pretrained(source, **trust)
        by_name = pipeline("text-classification", source, device="cpu", **trust)
        by_object = pipeline("text-classification", classifier, tokenizer=tokenizer, device="cpu", batch_size=2)
        for name, pipe in (("by name", by_name), ("batched", by_object)):
            routes[name] = [{row["label"]: row["score"] for row in rows} for rows in pipe(notes, top_k=None)]
    return routes


def run_example(source):
    is_folder = Path(source).is_dir()
    card = ModelCard.load(Path(source, "README.md") if is_folder else source)
    with chdir(source if is_folder else "."), redirect_stdout(StringIO()) as printed:
        exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    return printed.getvalue()


def visit(source, notes):
    routes = stock_routes(source, notes, trust_remote_code=True)
    routes["custom"] = probabilities(pipeline(model=source, trust_remote_code=True), notes)
    return {"routes": routes, "example": run_example(source)}


def main(job_file):
    job, found = json.loads(Path(job_file).read_bytes()), {}
    assert constants.ENDPOINT == os.environ["HF_ENDPOINT"] == job["hub"]
    for name, folder in job["folders"].items():
        model = AutoModel.from_pretrained(folder, trust_remote_code=True)
        assert type(model).__module__.startswith("transformers_modules")
        model.save_pretrained(f"saved-{name}")
        try:
            model.push_to_hub(f"ann/public-{name}", private=False)
        except ValueError as error:
            refusal = str(error)
        pipeline(model=f"saved-{name}", trust_remote_code=True).push_to_hub(f"ann/again-{name}")
        sources = [folder, f"ann/{name}", str(Path(f"saved-{name}").resolve()), f"ann/again-{name}"]
        visits = {source: visit(source, job["notes"]) for source in sources}
        found[name] = {"refusal": refusal, "visits": visits}
    Path("found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
