"""Options that several commands share, and the loading that they describe."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A model's folder, or its Hub repo.")]
Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:1. By default, a GPU where there is one.")]
Dtype = Annotated[
    Literal["float32", "bfloat16"],
    typer.Option(help="bfloat16 is faster where the hardware has it, and changes the third digit of a score."),
]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help=".txt files, folders of them, tables, or a built dataset.")
]
TopK = Annotated[int | None, typer.Option(min=0, help="How many labels to list for a note.")]
TextColumn = Annotated[str, typer.Option(help="A table's column of notes.")]
IdColumn = Annotated[str, typer.Option(help="A table's column of ids. Without one, rows are numbered.")]
Split = Annotated[str, typer.Option(help="A built dataset's split, in the model's own fold.")]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding. By default it is detected.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet.")]
BatchSize = Annotated[int | None, typer.Option(min=1, help="How many notes to score at once.")]


def open_pipeline(model: str, device: str | None, dtype: str) -> Any:
    import torch
    import transformers

    import hf_dynpl
    from hf_dynpl.processes import join_processes, launched_processes

    transformers.logging.disable_progress_bar()
    if launched_processes() > 1:
        device = str(join_processes(use_cpu=device == "cpu" or not torch.cuda.is_available()).device)
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError):
        raise ValueError(f"There is no device {device} here. Leave --device out, or use cpu.") from None
    pipe = hf_dynpl.pipeline(model, device=device, dtype=dtype)
    if launched_processes() > 1:  # Among several processes, a pipeline stays wherever its model was loaded.
        pipe.device = pipe.model.to(device).device
    return pipe
