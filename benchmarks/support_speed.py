"""A what-if question against a full float32 pass, with a BERT-base encoder and a note of 512 tokens.

python -m benchmarks.support_speed

Both go through the pipeline, on a CPU. The weights are random, which changes no timing.
"""

import statistics
import time

from transformers import BertConfig

from hf_dynpl import DiagnosisPipeline, SupportSetConfig, SupportSetModel
from hf_dynpl.training.arguments import RunArguments
from hf_dynpl.training.encoders import Encoder, tiny_tokenizer
from hf_dynpl.training.support_recipes import config_settings

LABELS, ROUNDS = 280, 3
NOTE = "fever " * 510
SUPPORT = ["3", "50", "120", "7", "201"]


def make_pipeline(architecture, recipe):
    encoder, tokenizer = Encoder("bert-base", BertConfig()), tiny_tokenizer(["fever"])
    settings = config_settings(RunArguments("", architecture, recipe), "diagnosis", encoder)
    codes = [str(index) for index in range(LABELS)]
    config = SupportSetConfig(
        architecture=architecture, problem_codes=codes, **settings, **encoder.config_fields(tokenizer)
    )
    return DiagnosisPipeline(model=SupportSetModel(config), tokenizer=tokenizer, device="cpu")


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def measure(pipe):
    """Median seconds of a full pass and of a what-if, timed in turn, and those of `check_next`."""
    note, full, what_if = pipe.encode(NOTE), [], []
    for _ in range(ROUNDS):
        full.append(seconds(pipe, {"text": NOTE, "support": SUPPORT}))
        what_if += [seconds(pipe.what_if, note, SUPPORT) for _ in range(3)]
    return statistics.median(full), statistics.median(what_if), seconds(pipe.check_next, note, SUPPORT)


def main():
    print("| model | recipe | full pass | what-if | ratio | check next |\n| --- | --- | --- | --- | --- | --- |")
    for architecture in ("pooled-attention", "dual-stack", "full-text-attention"):
        for recipe in ("default", "paper"):
            full, what_if, check = measure(make_pipeline(architecture, recipe))
            times = f"{1000 * full:.0f} ms | {1000 * what_if:.1f} ms | {full / what_if:.0f}x | {1000 * check:.0f} ms"
            print(f"| {architecture} | {recipe} | {times} |", flush=True)


if __name__ == "__main__":
    main()
