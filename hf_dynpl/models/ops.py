"""Tensor operations whose stock forms are slow on a CPU."""

import torch
import torch.nn.functional as F

_ONEDNN_DTYPES: set[torch.dtype] = set()
if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
    _ONEDNN_DTYPES = {torch.float32}
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        _ONEDNN_DTYPES.add(torch.bfloat16)

# Once glibc has freed a block this large, it keeps smaller ones for reuse, and each pass does not fault them in anew.
torch.empty(31 << 20, dtype=torch.uint8, device="cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def compute_dtype(weight: torch.Tensor) -> torch.dtype:
    """The type to compute in: autocast's, else the weight's. float16 lacks the range for attention weights."""
    device = weight.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
    return torch.float32 if dtype == torch.float16 else dtype


def widen(tensor: torch.Tensor) -> torch.Tensor:
    """In float32, unless it is wider already."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def _uses_onednn(tensor: torch.Tensor) -> bool:
    return tensor.device.type == "cpu" and tensor.dtype in _ONEDNN_DTYPES and bool(torch.backends.mkldnn.enabled)


def spare_rows(rows: int, like: torch.Tensor) -> int:
    """How many to add for one of four sizes an octave, since oneDNN compiles a kernel for each new shape."""
    return -rows % max(64, 1 << max(rows.bit_length() - 3, 0)) if _uses_onednn(like) else 0


def round_rows(rows: torch.Tensor) -> torch.Tensor:
    """With its spare rows, as zeros."""
    extra = spare_rows(len(rows), rows)
    return F.pad(rows, (0, 0, 0, extra)) if extra else rows


def product(left: torch.Tensor, right: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """`left @ right + bias`, outside autograd. On AMD processors oneDNN is twice as fast as float32 `torch.mm`."""
    if _uses_onednn(left):
        if left.is_contiguous():
            return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")
        if bias is None and left.dtype == torch.float32:
            return product(right.T.contiguous(), left.T).T
    return left @ right if bias is None else torch.addmm(bias, left, right)


def dropout(values: torch.Tensor, rate: float) -> torch.Tensor:
    """Dropout that cuts eight draws from each random word on a CPU, so `rate` is met to the nearest 1/256."""
    if rate == 0:
        return values
    if values.device.type != "cpu":
        return F.dropout(values, rate)
    dropped = min(round(rate * 256), 255)
    words = torch.empty(-(-values.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    kept = words.view(torch.uint8)[: values.numel()].ge_(dropped).view(values.shape)
    return values * kept.to(values.dtype).mul_(256 / (256 - dropped))


def zero_of(module: torch.nn.Module) -> torch.Tensor:
    """A zero that depends on every parameter. Distributed training needs all their gradients, even on empty notes."""
    return torch.stack([parameter.flatten()[:0].sum() for parameter in module.parameters()]).sum()
